"""hosts.json: what `sayou init` did to each file, so that exactly that can be taken back."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from sayou_core.errors import StoreError
from sayou_core.hosts.documents import Document
from sayou_core.system import disk, home

CONFIG, SKILL, PROFILE, LINK = "config", "skill", "profile", "link"
_FORMAT = 1


@dataclass
class Receipt:
    kind: str
    path: str  # as the host names it, which may be a link
    syntax: str = ""
    hosts: list[str] = field(default_factory=list)
    written: str | None = None  # the digest of what was left there
    backup: str | None = None  # the digest of the backup beside it
    is_new: bool = False
    is_exact: bool = False  # the backup and `written` differ by our edits alone
    added: str = ""  # to a profile; for a link, its target
    launch: tuple[str, str | None] = ("", None)  # the command and home that a skill names
    made: list[list[str]] = field(default_factory=list)  # objects and lists that were not there
    server: list[str] | None = None
    replaced: list[tuple[list[str], Any]] | None = None  # in a server's entry that was there

    def note_missing(self, document: Document, keys: list[str]) -> None:
        for size in range(1, len(keys) + 1):
            if document.get(*keys[:size]) is None and keys[:size] not in self.made:
                self.made.append(keys[:size])


class Ledger:
    def __init__(self, sayou_home: str) -> None:
        self.path = os.path.join(sayou_home, "hosts.json")
        try:
            data = json.loads(disk.read(self.path) or b"{}")
            if data.get("format", _FORMAT) > _FORMAT:
                raise StoreError(f"{self.path} is from a newer sayou. Run `sayou upgrade`.")
            self.records = {path: Receipt(**each) for path, each in data.get("files", {}).items()}
            self.folders: list[str] = list(data.get("folders", []))
        except (ValueError, TypeError, AttributeError) as error:
            raise StoreError(
                f"{self.path} is damaged ({error}). Correct it, or remove it and take the servers "
                "named sayou out of your hosts by hand."
            ) from None

    def of(self, host: str) -> dict[str, Receipt]:
        return {path: record for path, record in self.records.items() if host in record.hosts}

    def save(self) -> None:
        if not self.records and not self.folders:
            disk.remove(self.path)
            return
        files = {path: dataclasses.asdict(record) for path, record in self.records.items()}
        data = {"format": _FORMAT, "files": files, "folders": self.folders}
        disk.write(self.path, json.dumps(data, indent=1).encode(), durable=True)


@contextmanager
def opened(sayou_home: str, *, to_change: bool) -> Iterator[Ledger]:
    with disk.locked(home.state(sayou_home, "hosts.lock"), 30) if to_change else nullcontext():
        yield Ledger(sayou_home)


def digest(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()
