"""Rerun a study, and trace which rows each fit, prediction and score came from."""
