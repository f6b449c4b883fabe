"""The results that the paper gives in its sentences."""
