"""Windsurf."""

from __future__ import annotations

import os

from sayou_core.hosts import folders
from sayou_core.hosts.host import Host


class Windsurf(Host):
    name = "windsurf"
    title = "Windsurf"
    program = "windsurf"
    syntax = "JSONC"

    def folder(self) -> str:
        return folders.absolute("~/.codeium/windsurf")

    def configs(self) -> tuple[str, ...]:
        return (os.path.join(self.folder(), "mcp_config.json"),)


HOST = Windsurf()
