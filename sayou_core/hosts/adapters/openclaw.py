"""OpenClaw."""

from __future__ import annotations

import os

from sayou_core.hosts import folders
from sayou_core.hosts.host import Host


class OpenClaw(Host):
    name = "openclaw"
    title = "OpenClaw"
    program = "openclaw"
    syntax = "JSON5"
    servers_key = ("mcp", "servers")

    def folder(self) -> str:
        default = os.path.join(folders.from_variable("OPENCLAW_HOME", "~"), ".openclaw")
        return folders.from_variable("OPENCLAW_STATE_DIR", default)

    def configs(self) -> tuple[str, ...]:
        default = os.path.join(self.folder(), "openclaw.json")
        return (folders.from_variable("OPENCLAW_CONFIG_PATH", default),)


HOST = OpenClaw()
