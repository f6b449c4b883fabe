"""LaTeX source: inputs and macros first, then floats, tabulars and prose."""
