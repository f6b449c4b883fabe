"""Second runs that put a finding to the test."""
