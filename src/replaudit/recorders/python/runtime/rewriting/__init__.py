"""The rewriter of syntax trees, in layers: hooks, expressions, assignments and blocks."""
