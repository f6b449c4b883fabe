"""Tables in text whose columns line up by spaces."""
