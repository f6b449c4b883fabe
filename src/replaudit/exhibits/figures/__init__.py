"""The figures of the paper, and the files that hold them."""
