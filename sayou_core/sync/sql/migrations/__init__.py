"""Alembic's folder. A released revision is never edited."""
