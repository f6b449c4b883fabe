"""What rewritten code calls while it runs."""
