"""The paper and the shipped outputs, set against the rerun."""
