"""Which scores a study compares, and what it picks by them."""
