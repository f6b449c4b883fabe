"""What a table says of its standard errors and weights, and what its models really have."""
