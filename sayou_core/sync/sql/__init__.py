"""Changes in SQLite, MySQL or PostgreSQL: what the drive serves, and what a team shares."""
