"""Whether a tool call should bring a note up. It nearly never does, so this opens no database."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from sayou_core.capture import payloads
from sayou_core.system import disk

if TYPE_CHECKING:
    from sayou_core.capture.journal import Event, Journal


_FILE_TOOLS = ("Read", "Write", "Edit", "MultiEdit", "NotebookEdit")


class Noticed:
    """Cues as the index lists them. A subagent is a `reader` with a context of its own."""

    def __init__(self, cues: list[str], root: str, reader: str) -> None:
        self.cues = cues
        self.root = root
        self.reader = reader


def notice(
    journal: Journal, about: dict[str, Any], payload: dict[str, Any], events: list[Event]
) -> Noticed | None:
    root, reader = about["checkout"], " ".join(payloads.field(payload, "agent_id").split())
    cues = [f"error {each}" for event in events for each in event.get("signatures", ())]
    is_use = payload["hook_event_name"] == "PostToolUse"
    if is_use and payloads.field(payload, "tool_name") in _FILE_TOOLS:
        files = payloads.files_of(payload, about["folder"])
        cues, root = [f"file {name}" for name in files], next(iter(files.values()), root)
    if not cues or payload.get("ignores_context"):
        return None
    # Until the session has opened the store, it does not know where the list is.
    path = disk.read(journal.file("cues-path"))
    if path and (listed := disk.read(os.fsdecode(path))) is not None:
        owners = (about["project"], "")
        cues = [cue for cue in cues if any(_line(owner, cue) in listed for owner in owners)]
    cues = unmarked(journal, reader, cues)
    return Noticed(cues, root, reader) if cues else None


def follow(journal: Journal, cues_path: str) -> None:
    if disk.read(journal.file("cues-path")) != os.fsencode(cues_path):
        disk.write(journal.file("cues-path"), os.fsencode(cues_path))


def unmarked(journal: Journal, reader: str, marks: list[str]) -> list[str]:
    known = (disk.read(journal.file("offered")) or b"") if marks else b""
    return [each for each in marks if _line(reader, each) not in known]


def mark(journal: Journal, reader: str, marks: list[str]) -> None:
    with open(disk.open_private(journal.file("offered"), os.O_WRONLY | os.O_APPEND), "ab") as file:
        file.write(b"".join(_line(reader, each) for each in marks))


def _line(owner: str, cue: str) -> bytes:
    return f"\n{owner}\t{cue}\n".encode("utf-8", "replace")
