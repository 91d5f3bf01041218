"""Carrying a purge into state/, where sessions keep what they said and were told."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Collection, Iterator

from sayou_core.system import disk, home


def scrub_files(sayou_home: str, scrub: Callable[[bytes], bytes]) -> None:
    """Rewrite each file that `scrub` changes."""
    for path, data in _files(sayou_home):
        if (clean := scrub(data)) != data:
            disk.write(path, clean)


def drop_notes(sayou_home: str, notes: Collection[str]) -> None:
    """The progress of the sessions whose notes these are, and what any was told of them."""
    for path, data in _files(sayou_home) if notes else ():
        if path.endswith("told.jsonl"):
            if (kept := b"\n".join(_untold(line, notes) for line in data.split(b"\n"))) != data:
                disk.write(path, kept)
        elif path.endswith(".json"):
            progress = disk.read_state(path).get("after")
            if isinstance(progress, dict) and progress.get("path") in notes:
                disk.remove(path)


def _untold(line: bytes, notes: Collection[str]) -> bytes:
    try:
        telling = json.loads(line)
    except ValueError:
        return b""  # cut off by a crash
    items = [item for item in telling["items"] if item["path"] not in notes]
    return json.dumps(telling | {"items": items}, ensure_ascii=False).encode("utf-8", "replace")


def _files(sayou_home: str) -> Iterator[tuple[str, bytes]]:
    for folder, _, names in os.walk(home.state(sayou_home)):
        for path in (os.path.join(folder, name) for name in names):
            if data := disk.read(path):
                yield path, data
