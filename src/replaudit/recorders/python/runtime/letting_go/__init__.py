"""Let hot code run as it was written, and sum up what its untraced passes changed."""
