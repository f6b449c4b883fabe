"""Python and its packages, from uv and the package index."""
