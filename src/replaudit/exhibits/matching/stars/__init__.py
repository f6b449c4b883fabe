"""Stars, held by a table's legend against the p-values of outputs and its own numbers."""
