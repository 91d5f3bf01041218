"""The reference agent: a research assistant whose memory is a `sayou.Workspace`.

Start at loop.py, then tools.py.
"""
