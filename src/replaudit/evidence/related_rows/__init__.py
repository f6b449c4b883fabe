"""Whether copies, subjects or neighbours in time lie on both sides of a split, and matter."""
