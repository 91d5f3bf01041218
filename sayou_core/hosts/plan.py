"""The changes to one host's files: all worked out and checked before the first is made."""

from __future__ import annotations

import copy
import os
import stat
from contextlib import suppress
from dataclasses import dataclass, field

from sayou_core.errors import ConflictError, InvalidInputError
from sayou_core.hosts import hooks, servers
from sayou_core.hosts.documents import Document
from sayou_core.hosts.receipts import CONFIG, LINK, PROFILE, SKILL, Ledger, Receipt, digest
from sayou_core.system import disk

BACKUP_SUFFIX = ".before-sayou"


@dataclass
class Step:
    key: str
    record: Receipt
    what: str
    before: bytes | None
    after: bytes | None
    is_removal: bool = False
    backup: str | None = None  # where `before` is to be kept

    @property
    def changes(self) -> bool:
        return self.before != self.after


@dataclass
class Plan:
    ledger: Ledger
    host: str
    steps: list[Step] = field(default_factory=list)
    done: list[Step] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def record(self, kind: str, path: str, syntax: str = "") -> Receipt:
        """A copy of what is known of `path`, to be changed and given to `write`."""
        known = self.ledger.records.get(_key(kind, path))
        if known and os.path.lexists(path):
            return copy.deepcopy(known)
        return Receipt(kind, path, syntax, hosts=list(known.hosts) if known else [])

    def write(self, record: Receipt, what: str, before: bytes | None, after: bytes) -> None:
        step = Step(_key(record.kind, record.path), record, what, before, after)
        if step.changes:
            if record.written is None:
                record.is_new, record.is_exact = before is None, True
            if digest(before) != record.written and record.kind in (CONFIG, PROFILE):
                record.is_exact = record.written is None
                record.backup = digest(before)
                step.backup = None if before is None else record.path + BACKUP_SUFFIX
            record.written = digest(after)
        if record.written and self.host not in record.hosts:
            record.hosts.append(self.host)
        self._add(step)

    def retract(self, record: Receipt) -> None:
        """Take back what was done to a file, unless another host still needs it."""
        record, key = copy.deepcopy(record), _key(record.kind, record.path)
        before = after = read(record.kind, record.path)
        record.hosts = [host for host in record.hosts if host != self.host]
        what = "entries" if record.kind == CONFIG else record.kind
        if record.hosts or before is None:
            pass
        elif record.kind in (CONFIG, PROFILE):
            after = _restored(record, before)
        elif digest(before) == record.written:
            after = None
        else:
            self.notes.append(f"{record.path} has been changed since, and was left.")
        self._add(Step(key, record, what, before, after, is_removal=True))

    def rehearse(self) -> None:
        """Change only the ledger in memory, so that the next host's plan sees who shares what."""
        for step in self.steps:
            if step.is_removal:
                self.ledger.records[step.key] = step.record
        self.done = self.steps

    def carry_out(self) -> None:
        ledger = self.ledger
        for step in self.steps:
            record = step.record
            if read(record.kind, record.path) != step.before:
                raise ConflictError(f"{record.path} was changed just now. Run the command again.")
            # Recorded first and forgotten last: a crash leaves nothing that cannot be taken back.
            if record.hosts and ledger.records.get(step.key) != record:
                ledger.records[step.key] = record
                ledger.folders += _missing_folders(step.key)
                ledger.save()
            if step.backup and step.before is not None:
                disk.write(step.backup, step.before, durable=True)
            if step.changes:
                _save(step)
            if step.is_removal and not record.hosts:
                if record.backup and _backup(record) is not None:
                    disk.remove(record.path + BACKUP_SUFFIX)
                ledger.records.pop(step.key, None)
                self._remove_empty_folders()
                ledger.save()
            self.done.append(step)

    def _add(self, step: Step) -> None:
        if step.changes and step.record.kind != LINK:
            folder = os.path.dirname(next(reversed(_missing_folders(step.key)), step.key))
            needed = [folder] if step.before is None else [folder, step.key]
            if not os.path.isdir(folder) or not all(os.access(path, os.W_OK) for path in needed):
                raise InvalidInputError(
                    f"{step.key} cannot be written. Make it writable and try again, or add what "
                    "`sayou init` prints wherever that file is managed."
                )
        self.steps.append(step)

    def _remove_empty_folders(self) -> None:
        for folder in sorted(set(self.ledger.folders), reverse=True):
            with suppress(OSError):
                os.rmdir(folder)
        needed = self.ledger.records
        self.ledger.folders = [
            folder
            for folder in self.ledger.folders
            if any(key.startswith(folder + os.sep) for key in needed)
        ]


def read(kind: str, path: str) -> bytes | None:
    """Of a link, where it points."""
    if kind == LINK and os.path.islink(path):
        return os.fsencode(os.readlink(path))
    return disk.read(path)


def _key(kind: str, path: str) -> str:
    """The real file, so that a link into someone's dotfiles stays a link."""
    if kind == LINK:
        return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    return os.path.realpath(path)


def _backup(record: Receipt) -> bytes | None:
    data = disk.read(record.path + BACKUP_SUFFIX)
    return data if digest(data) == record.backup else None


def _restored(record: Receipt, current: bytes) -> bytes | None:
    is_untouched = record.is_exact and digest(current) == record.written
    if is_untouched and record.is_new:
        return None
    original = _backup(record) if is_untouched else None
    if record.kind == PROFILE:
        left = current.replace(record.added.encode(), b"", 1) if original is None else original
        return None if record.is_new and not left else left
    document = Document(record.path, record.syntax, current if original is None else original)
    hooks.remove(document)
    if original is None:
        servers.remove(document, record)
        prune(document, record)
    is_empty = "".join(document.text.split()) in ("", "{}")
    return None if record.is_new and is_empty else document.data()


def prune(document: Document, record: Receipt) -> None:
    for keys in sorted(record.made, key=len, reverse=True):
        if document.get(*keys) in ({}, []):
            document.delete(keys)


def _missing_folders(path: str) -> list[str]:
    """The deepest first."""
    folder = os.path.dirname(path)
    return [] if os.path.lexists(folder) else [folder, *_missing_folders(folder)]


def _save(step: Step) -> None:
    path = step.key
    if step.after is None:
        disk.remove(path)
        return
    os.makedirs(os.path.dirname(path), exist_ok=True)
    if step.record.kind == LINK:
        disk.remove(path)
        os.symlink(os.fsdecode(step.after), path)
        return
    with disk.staged(path, step.after, durable=True) as temporary:
        if step.before is not None:
            was = os.stat(path)
            os.chmod(temporary, stat.S_IMODE(was.st_mode))
            if hasattr(os, "chown"):
                with suppress(PermissionError):  # only root could have taken the file over
                    os.chown(temporary, was.st_uid, was.st_gid)
        elif step.record.kind == SKILL:
            os.chmod(temporary, 0o644)
        disk.replace(temporary, path)
