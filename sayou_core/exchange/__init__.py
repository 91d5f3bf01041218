"""Moving notes in from folders and other programs, and out again."""
