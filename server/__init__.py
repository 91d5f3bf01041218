"""The plugin's MCP server. It installs the core, so it needs only Python 3.9 and no library."""
