"""Starting another process on this same code."""

from __future__ import annotations

import os
import sys

_BOOT = (
    "import importlib, sys; sys.path[:0] = sys.argv[2:];"
    " importlib.import_module(sys.argv[1]).main()"
)


def command(module: str) -> list[str]:
    """Runs `module.main()`. The plugin's core is not installed, so the path is handed on."""
    root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    return [sys.executable, "-I", "-c", _BOOT, module, *filter(os.path.isabs, sys.path), root]
