"""Exchanging changes with other copies, and merging what they did meanwhile."""
