"""What Claude Code itself keeps on this machine: transcripts, and its built-in memory."""

from __future__ import annotations

import glob
import os

from sayou_core.sessions.journal import Journal
from sayou_core.system import disk, home
from sayou_core.text import tokens


def projects_folder() -> str:
    return os.path.join(home.claude_folder(), "projects")


def loads_memory(folder: str) -> bool:
    """Whether a session that starts in `folder` gets the client's own memory."""
    if os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "").lower() in ("1", "true"):
        return False
    files = [os.path.join(folder, ".claude", f"settings{kind}.json") for kind in (".local", "")]
    for path in (*files, os.path.join(home.claude_folder(), "settings.json")):
        try:
            chosen = disk.read_state(path).get("autoMemoryEnabled")
        except OSError:
            continue
        if isinstance(chosen, bool):
            return chosen
    return True


def offer_import(sayou_home: str, budget: int) -> str:
    """What to tell the first session that has transcripts behind it. Nothing after that."""
    if os.path.exists(_marker(sayou_home)):
        return ""
    found = glob.glob(os.path.join(glob.escape(projects_folder()), "*", "*.jsonl"))
    names = (os.path.basename(path).removesuffix(".jsonl") for path in found)
    count = sum(not os.path.isdir(Journal(sayou_home, name).folder) for name in names)
    data = os.environ.get("CLAUDE_PLUGIN_DATA")
    command = f'"{os.path.join(data, "bin", "sayou")}"' if data else "sayou"
    advice = (
        f"sayou, the user's memory, has not seen {count:,} of their past Claude Code sessions. "
        f"Mention once that `{command} import transcripts` turns those into summaries and fixes, "
        "locally and with secrets masked. Run it only if they ask."
    )
    if not count or tokens.count(advice) > budget // 2:
        return ""
    stop_offering(sayou_home)
    return advice


def stop_offering(sayou_home: str) -> None:
    disk.write(_marker(sayou_home), b"")


def _marker(sayou_home: str) -> str:
    return home.state(sayou_home, "import-offered")
