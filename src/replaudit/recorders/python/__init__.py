"""The Python recorder. See docs/contributing/python-recorder.md."""
