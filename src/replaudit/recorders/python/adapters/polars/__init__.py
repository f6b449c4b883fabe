"""polars: its tables, eager and lazy, and its expressions."""
