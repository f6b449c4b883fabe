"""Draws an `Audit` for its readers: a page to keep, and a summary for the terminal."""
