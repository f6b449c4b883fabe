"""What the text of the scripts shows, where the trace cannot."""
