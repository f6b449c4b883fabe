"""The paper's tables and numbers, set against the outputs of the rerun."""
