"""What a faulty number should have been, worked out from the capsules of the rerun."""
