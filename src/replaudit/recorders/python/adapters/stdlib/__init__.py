"""Adapters for Python's standard library."""
