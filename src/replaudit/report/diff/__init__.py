"""What became of an audit's findings and tables in the audit of a resubmission."""
