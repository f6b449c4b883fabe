"""Change the study's own calls where they could not work here. Libraries' calls are left alone."""
