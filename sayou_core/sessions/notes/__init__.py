"""Turning a session's events into its note and its fixes."""
