"""Starting a child process that runs this same copy of sayou."""

from __future__ import annotations

import os
import sys

_BOOT = (
    "import importlib, sys; sys.path[:0] = sys.argv[2:];"
    " importlib.import_module(sys.argv[1]).main()"
)


def command(module: str) -> list[str]:
    """The command line that runs `module.main()`.

    It passes our import path to the child, because the plugin runs the core from its own folder,
    where a new Python would not look.
    """
    root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    return [sys.executable, "-I", "-c", _BOOT, module, *filter(os.path.isabs, sys.path), root]
