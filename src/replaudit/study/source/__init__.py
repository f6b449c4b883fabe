"""What a study's code says, learned without running it."""
