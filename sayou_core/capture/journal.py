"""A session's folder under state/, and the events that wait there to be summarised.

Capture only appends a line here. It needs no database and no library, so it is fast, and works
before the install has finished.
"""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Iterator
from typing import Any

from sayou_core.errors import StoreError
from sayou_core.system import disk, home

Event = dict[str, Any]

MAX_BYTES = 16 * 1024 * 1024
MAX_SESSIONS = 2000
_TIMEOUT = 0.5


class Journal:
    def __init__(self, sayou_home: str, session_id: str) -> None:
        if not re.fullmatch(r"[\w-]{1,80}", session_id, re.ASCII):
            import hashlib

            session_id = hashlib.sha256(session_id.encode(errors="replace")).hexdigest()[:32]
        self.id = session_id
        self.folder = home.state(sayou_home, "sessions", session_id)
        # How far an import of its transcript came, in case the session is resumed.
        self.imported = home.state(sayou_home, "imported", f"{session_id}.json")

    def file(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def about(self) -> dict[str, Any]:
        """Where the session runs: its `folder`, `checkout`, `project`, `workspace` and `host`."""
        return disk.read_state(self.file("session.json"))

    def describe(self, about: dict[str, Any]) -> None:
        sessions = os.path.dirname(self.folder)
        disk.make_private_folder(sessions)
        if not os.path.isdir(self.folder) and len(os.listdir(sessions)) >= MAX_SESSIONS:
            raise StoreError(f"{MAX_SESSIONS} sessions wait in {sessions}. Run `sayou status`.")
        disk.write_state(self.file("session.json"), about)

    def append(self, events: list[Event]) -> None:
        now = time.time_ns() // 1000
        # The leading newline ends a line that a crash or a full disk left half written.
        text = "".join(f"\n{json.dumps({'time': now, **e}, ensure_ascii=False)}" for e in events)
        with disk.locked(self.file("events.lock"), _TIMEOUT):
            path = self.file("events.jsonl")
            with open(disk.open_private(path, os.O_WRONLY | os.O_APPEND), "ab") as file:
                if file.tell() > MAX_BYTES:
                    raise StoreError(f"{path} is full, as it has not been summarised for long.")
                file.write(text.encode("utf-8", "replace"))

    def has_ended(self) -> bool:
        return os.path.exists(self.file("ended"))

    def set_ended(self, has_ended: bool) -> None:
        if has_ended:
            os.close(disk.open_private(self.file("ended"), os.O_WRONLY))
        else:
            disk.remove(self.file("ended"))

    def has_events(self) -> bool:
        return any(os.path.exists(self.file(name)) for name in ("events.jsonl", "taken.jsonl"))

    def batches(self) -> Iterator[bytes]:
        """What an interrupted summary left, then what is new. Each goes once it is consumed."""
        taken = self.file("taken.jsonl")
        for is_new in (False, True):
            if is_new and os.path.exists(self.file("events.jsonl")):
                with disk.locked(self.file("events.lock"), _TIMEOUT):
                    disk.replace(self.file("events.jsonl"), taken)
            if (data := disk.read(taken)) is not None:
                yield data
                disk.remove(taken)


def parse(batch: bytes) -> Iterator[Event]:
    for line in batch.split(b"\n"):
        try:
            event = json.loads(line)
        except ValueError:
            continue
        if isinstance(event, dict) and "kind" in event:
            yield event


def everyone(sayou_home: str) -> list[Journal]:
    """Every session's journal, most recently active first."""
    try:
        with os.scandir(home.state(sayou_home, "sessions")) as entries:
            dated = [(_modified(entry.path), entry.name) for entry in entries if entry.is_dir()]
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [Journal(sayou_home, name) for _, name in sorted(dated, reverse=True)]


def idle_days(journal: Journal) -> float:
    return (time.time() - _modified(journal.folder)) / 86_400


def _modified(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except FileNotFoundError:
        return 0
