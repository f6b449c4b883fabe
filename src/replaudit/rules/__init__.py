"""One file a rule: a case goes in, findings come out."""
