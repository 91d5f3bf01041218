"""Exchanging changes with other copies of a workspace, and merging concurrent edits."""
