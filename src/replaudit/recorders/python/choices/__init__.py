"""Follow scores and p-values as single numbers, and record what the study chooses by them."""
