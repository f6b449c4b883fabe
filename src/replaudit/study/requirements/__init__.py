"""The packages that a study needs, and the time that it was written for."""
