"""What is recorded about fits, predictions and scores."""
