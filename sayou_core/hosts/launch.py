"""How a host is to start sayou."""

from __future__ import annotations

import os
import shlex
from typing import NamedTuple

from sayou_core.system import home


class Launch(NamedTuple):
    command: str
    home: str | None = None

    @classmethod
    def of(cls, command: str) -> Launch:
        """Editors never see a shell's variables, and Codex passes few of them to a server."""
        is_moved = os.environ.get("SAYOU_HOME") or os.environ.get("XDG_DATA_HOME")
        return cls(command, home.locate() if is_moved else None)

    def shell(self, *arguments: str) -> str:
        setting = ["env", f"SAYOU_HOME={self.home}"] if self.home else []
        return shlex.join([*setting, self.command, *arguments])
