"""Steps that learn from rows, from their making until they are applied to data."""
