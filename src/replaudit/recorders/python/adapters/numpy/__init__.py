"""Adapters for numpy."""
