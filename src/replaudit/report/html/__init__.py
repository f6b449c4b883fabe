"""`report.html`: its page, its pictures and its tables."""
