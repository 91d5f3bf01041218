"""Importing what sayou 0.2.2, the older program of this name, stored."""
