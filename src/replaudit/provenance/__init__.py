"""From the trace to row sets, scorings, splits and the provenance graph."""
