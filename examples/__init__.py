"""Small programs that use sayou as a user would."""
