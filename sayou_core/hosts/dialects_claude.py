"""Whether Claude Code has the plugin. Both `sayou init` and the hooks that it adds ask."""

from __future__ import annotations

import os

from sayou_core.hosts.dialects import mapping
from sayou_core.system import disk, home


def project_folder() -> str | None:
    return os.environ.get("CLAUDE_PROJECT_DIR")


def has_plugin(project: str | None = None) -> bool:
    """For every project, or as the settings of the folder `project` leave it."""
    files = [os.path.join(home.claude_folder(), "settings.json")]
    if project:
        files += [os.path.join(project, ".claude", f"settings{s}.json") for s in ("", ".local")]
    enabled = {}
    for file in files:
        try:
            enabled.update(mapping(disk.read_state(file).get("enabledPlugins")))
        except OSError:
            continue  # nor can Claude Code read it
    return any(is_on for name, is_on in enabled.items() if name.startswith("sayou@"))
