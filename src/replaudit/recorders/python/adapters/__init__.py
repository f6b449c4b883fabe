"""One module for each library, or part of one. None of them imports its library."""
