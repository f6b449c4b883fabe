"""Adapters for scipy."""
