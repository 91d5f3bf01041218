"""Offering, once, to import the sessions that Claude Code ran before sayou was installed."""

from __future__ import annotations

import glob
import os

from sayou_core.capture.journal import Journal
from sayou_core.system import claude, disk, home
from sayou_core.text import tokens


def offer_import(sayou_home: str, budget: int) -> str:
    """The offer to import past transcripts. Empty if there are none, or it was made before."""
    if os.path.exists(_marker(sayou_home)):
        return ""
    found = glob.glob(os.path.join(glob.escape(claude.transcripts_folder()), "*", "*.jsonl"))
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
