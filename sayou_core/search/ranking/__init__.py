"""Putting the notes and passages that match a query in order."""
