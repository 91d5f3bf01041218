"""What the hooks do: capture a session, summarise it, and tell the next one."""
