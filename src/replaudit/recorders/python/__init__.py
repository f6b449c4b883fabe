"""The Python recorder. It runs in the study's interpreter: see docs/tracing-python.md."""
