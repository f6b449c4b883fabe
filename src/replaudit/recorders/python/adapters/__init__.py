"""One module or folder for each library. None of them imports its library."""
