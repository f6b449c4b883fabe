"""The interpreters and packages that a study runs on. Only these steps use the network."""
