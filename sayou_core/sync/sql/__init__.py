"""Storing changes in SQLite, MySQL or PostgreSQL, for a drive or for a team's database."""
