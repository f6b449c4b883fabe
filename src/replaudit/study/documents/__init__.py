"""Notebooks and knitted documents, as plain code with the same line numbers."""
