"""Cut a command off from the machine, and keep it within its limits."""
