"""What differs between R and Python: `language.py` is the interface, with a package for each."""
