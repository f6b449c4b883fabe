"""What a replication folder holds: its scripts, their order, their words and their needs."""
