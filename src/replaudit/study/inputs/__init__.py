"""What the user hands in: a folder, a zip or a script, and the study's own settings."""
