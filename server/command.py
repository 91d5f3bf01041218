"""The plugin's `sayou` command: the core's, or a word on the install while there is none."""

from __future__ import annotations

import os
import sys

from server.layout import Layout


def main(layout: Layout, arguments: list[str]) -> None:
    sys.argv = [layout.command, *arguments]
    is_installed = os.path.exists(layout.marker) and os.path.exists(layout.python)
    if is_installed and os.path.realpath(sys.prefix) != os.path.realpath(layout.venv):
        os.execv(layout.python, layout.core(*arguments))
    # A provider that was just set needs another venv. Until that is built, this one serves.
    in_a_venv = os.path.realpath(sys.prefix).startswith(os.path.realpath(layout.venvs))
    if not in_a_venv and arguments[:1] != ["hook"]:
        sys.exit(
            layout.last_failure()
            or "sayou is still installing itself, which takes about a minute. Activity is being "
            f"kept meanwhile. The command will be {layout.command}"
        )

    from sayou_core.__main__ import main as sayou

    sayou()
