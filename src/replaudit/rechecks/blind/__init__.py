"""The blind rerun: shuffle the held-out outcomes, run again, and see whether predictions move."""
