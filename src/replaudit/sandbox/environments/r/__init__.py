"""R and its packages, from conda-forge and from the sources on CRAN."""
