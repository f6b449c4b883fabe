"""Run a study's scripts under their recorders, and say how each ended."""
