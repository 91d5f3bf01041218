"""The drive: sync, REST and MCP over HTTP, under one set of keys."""

RATE_LIMIT = 6000  # requests a minute, for each key, on each instance
MAX_BODY_MIB = 80  # the largest pack
