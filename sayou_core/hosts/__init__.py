"""Hosts, the agent programs that use sayou: setting them up, and translating their hooks."""
