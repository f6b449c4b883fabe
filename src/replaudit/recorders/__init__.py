"""The programs that run inside the study's interpreter and write the trace."""
