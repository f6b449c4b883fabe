"""Run the study's code, rewritten so that the adapters see its operations."""
