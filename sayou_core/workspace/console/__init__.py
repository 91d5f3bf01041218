"""Queries that only the web console asks."""
