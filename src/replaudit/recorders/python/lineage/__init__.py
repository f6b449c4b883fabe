"""Which rows each of the study's values came from."""
