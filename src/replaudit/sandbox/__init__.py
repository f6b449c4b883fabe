"""Rerun a study on a copy, in environments of its own, cut off from the machine."""
