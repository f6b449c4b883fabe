"""Which of a package's documents are its paper and appendices."""
