"""OpenCode."""

from __future__ import annotations

import os
from typing import Any

from sayou_core.hosts import folders
from sayou_core.hosts.host import Host


class OpenCode(Host):
    name = "opencode"
    title = "OpenCode"
    program = "opencode"
    syntax = "JSONC"
    servers_key = ("mcp",)
    env_key = "environment"

    def folder(self) -> str:
        return os.path.join(folders.xdg_config(), "opencode")

    def configs(self) -> tuple[str, ...]:
        return (
            os.path.join(self.folder(), "opencode.json"),
            os.path.join(self.folder(), "opencode.jsonc"),
        )

    def server_entry(self, command: str) -> dict[str, Any]:
        return {"type": "local", "command": [command]}


HOST = OpenCode()
