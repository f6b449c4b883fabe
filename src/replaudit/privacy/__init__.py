"""Keep values of the data out of all that an audit writes, but `logs/` and `written/`."""
