"""The recorder's side of a blind rerun: shuffle outcomes, and hold all else as it first was."""
