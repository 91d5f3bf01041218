"""What to tell the agent, when to tell it, and the log of what it was told."""
