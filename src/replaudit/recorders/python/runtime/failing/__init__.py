"""Go on after a statement fails, and record the lines that did not run."""
