"""Applying a purge to state/, where sessions keep what they said and what they were told."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Collection, Iterator

from sayou_core.capture import journal
from sayou_core.system import disk, home


def scrub_files(sayou_home: str, scrub: Callable[[bytes], bytes]) -> None:
    """Rewrite each file that `scrub` changes."""
    for path, data in _files(sayou_home):
        if (clean := scrub(data)) != data:
            disk.write(path, clean)


def drop_notes(sayou_home: str, notes: Collection[str]) -> None:
    """Remove every logged quote of these notes, and the progress of their sessions."""
    for path, data in _files(sayou_home) if notes else ():
        if path.endswith(journal.INJECTIONS):
            if (
                kept := b"\n".join(_without_notes(line, notes) for line in data.split(b"\n"))
            ) != data:
                disk.write(path, kept)
        elif path.endswith(".json"):
            progress = disk.read_state(path).get("after")
            if isinstance(progress, dict) and progress.get("path") in notes:
                disk.remove(path)


def _without_notes(line: bytes, notes: Collection[str]) -> bytes:
    try:
        injection = json.loads(line)
    except ValueError:
        return b""  # cut off by a crash
    items = [item for item in injection["items"] if item["path"] not in notes]
    return json.dumps(injection | {"items": items}, ensure_ascii=False).encode("utf-8", "replace")


def _files(sayou_home: str) -> Iterator[tuple[str, bytes]]:
    for folder, _, names in os.walk(home.state(sayou_home)):
        for path in (os.path.join(folder, name) for name in names):
            if data := disk.read(path):
                yield path, data
