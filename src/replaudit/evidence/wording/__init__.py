"""What the study's names, labels, comments and paper say of a score."""
