"""Adapters for pandas."""
