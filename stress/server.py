"""An MCP server, held as a client holds it."""

from __future__ import annotations

import json
import subprocess
from typing import Any

from stress.home import SAYOU, Home, expect


class Server:
    def __init__(self, home: Home) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            [SAYOU, "server"], 0, stdin=pipe, stdout=pipe, env=home.env, cwd=home.project
        )
        client = {"name": "stress", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send({"method": "notifications/initialized"})

    def close(self) -> None:
        self.abandon()
        self.process.wait()

    def call(self, tool: str, **arguments: object) -> None:
        result = self._ask("tools/call", name=tool, arguments=arguments)
        expect(not result.get("isError"), f"{tool} failed: {result}")

    def abandon(self) -> None:
        """All that a server sees of its client's SIGKILL."""
        for pipe in filter(None, (self.process.stdin, self.process.stdout)):
            pipe.close()

    def _send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def _ask(self, method: str, **parameters: object) -> Any:
        self._send({"id": 1, "method": method, "params": parameters})
        assert self.process.stdout
        return json.loads(self.process.stdout.readline())["result"]
