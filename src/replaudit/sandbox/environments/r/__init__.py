"""R and its packages, from conda-forge, CRAN, Bioconductor and the study itself."""
