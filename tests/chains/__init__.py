"""Random chains of row operations, whose traced ids are compared with the true ones."""
