"""Replaying recorded sessions through the hooks, and scoring what the agent was told."""
