"""Audit every package in a folder."""
