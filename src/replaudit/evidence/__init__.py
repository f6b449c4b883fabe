"""What the rules ask besides the trace: the study's words, its code and its data's values."""
