"""Save fits and steps as capsules, and run them again for a recheck."""
