"""Python: how its code is read, and how it is run. `language.py` gathers all of it."""
