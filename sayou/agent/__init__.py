"""The reference agent. Run it with `python -m sayou.agent`; there is nothing here to import."""
