"""From a host's hook payloads to typed events, and the files that hold them.

This runs before the plugin has installed itself, so it needs only Python 3.9's standard library.
"""
