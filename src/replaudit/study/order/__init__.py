"""Which scripts run, in which order and from which folder."""
