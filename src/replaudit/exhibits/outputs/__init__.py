"""The numbers that the rerun gave and that the folder shipped."""
