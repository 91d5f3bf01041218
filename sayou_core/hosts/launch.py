"""How a host is to start sayou."""

from __future__ import annotations

import os
import shlex
from typing import NamedTuple

from sayou_core.system import home


class Launch(NamedTuple):
    command: str
    home: str | None = None  # None stands for the default home.

    @classmethod
    def of(cls, command: str) -> Launch:
        """Name the home explicitly if a variable moves it, since a host may not pass that on."""
        is_moved = os.environ.get("SAYOU_HOME") or os.environ.get("XDG_DATA_HOME")
        return cls(command, home.locate() if is_moved else None)

    def shell(self, *arguments: str) -> str:
        """The shell command that runs `sayou ARGUMENTS` on this home."""
        setting = ["env", f"SAYOU_HOME={self.home}"] if self.home else []
        return shlex.join([*setting, self.command, *arguments])
