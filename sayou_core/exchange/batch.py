"""What every import shares: batches, going on past a bad item, and the dry run."""

from __future__ import annotations

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import TypedDict

from sayou_core.errors import InvalidInputError, SayouError
from sayou_core.search.index import Progress
from sayou_core.store.change import IMPORT, Change
from sayou_core.store.content import digest
from sayou_core.store.folder import Folder, OnDisk
from sayou_core.store.history import History
from sayou_core.text import dates
from sayou_core.text.decode import encoding_warning
from sayou_core.workspace.core import Workspace, operation

_BATCH = 500

# One thing to import: its name for reports, and a function that imports it and returns whether
# that added anything.
Item = tuple[str, Callable[[History], bool]]


class Remark(TypedDict):
    item: str
    message: str


@dataclass
class Report:
    dry_run: bool
    added: int = 0
    unchanged: int = 0
    failed: list[Remark] = field(default_factory=list)
    warnings: list[Remark] = field(default_factory=list)

    def count(self, is_added: bool) -> None:
        self.added += is_added
        self.unchanged += not is_added

    def warn(self, item: str, message: str) -> None:
        self.warnings.append(Remark(item=item, message=message))

    def warn_of_encoding(self, item: str, data: bytes, encoding: str | None) -> None:
        """Warn if reading the item's bytes in `encoding` may give the wrong text."""
        if warning := encoding_warning("it", data, encoding):
            self.warn(item, warning)

    @contextmanager
    def attempt(self, item: str) -> Iterator[None]:
        """Report an item's failure and go on. A database error, such as a full disk, is raised."""
        try:
            yield
        except (SayouError, OSError, ValueError) as error:
            self.failed.append(Remark(item=item, message=str(error)))


def run(ws: Workspace, items: Sequence[Item], report: Report, progress: Progress | None) -> None:
    if not report.dry_run:
        _run(ws, items, report, progress)
        return
    # A dry run does the real import on a copy of the history, so its report is exact.
    with _copy_of(os.path.join(ws.folder, "history.db")) as history, history.transaction():
        _apply(history, items, report)


@operation
def _run(ws: Workspace, items: Sequence[Item], report: Report, progress: Progress | None) -> None:
    with ws.in_bulk(len(items)):
        for start in range(0, len(items), _BATCH):
            with ws.writing():
                _apply(ws.history, items[start : start + _BATCH], report)
            if progress:
                progress(min(start + _BATCH, len(items)), len(items))


def _apply(history: History, items: Sequence[Item], report: Report) -> None:
    for label, work in items:
        history.db.execute("SAVEPOINT item")
        failures = len(report.failed)
        with report.attempt(label):
            report.count(work(history))
        if len(report.failed) > failures:
            history.db.execute("ROLLBACK TO item")
        history.db.execute("RELEASE item")


@contextmanager
def _copy_of(path: str) -> Iterator[History]:
    with tempfile.TemporaryDirectory() as folder:
        copy = os.path.join(folder, "history.db")
        if os.path.exists(path):
            with closing(sqlite3.connect(path)) as real, closing(sqlite3.connect(copy)) as target:
                real.backup(target)
        with closing(History(copy, 0)) as history:
            yield history


@contextmanager
def foreign_database(path: str) -> Iterator[sqlite3.Connection]:
    """Open a copy of another program's database, since opening the original could alter it."""
    with tempfile.TemporaryDirectory() as folder:
        copy = os.path.join(folder, "copy.db")
        for ending in ("", "-wal", "-journal"):
            if not ending or os.path.exists(path + ending):
                shutil.copyfile(path + ending, copy + ending)
        with closing(sqlite3.connect(copy)) as db:
            db.row_factory = sqlite3.Row
            try:
                yield db
            except sqlite3.Error as error:
                raise InvalidInputError(
                    f"Cannot read {path}: {error}. Check that it is whole."
                ) from None


class Marks:
    """The items that have been imported already, so that repeating an import adds nothing.

    A mark is an item's id in the other program, which its change keeps in `meta`.
    """

    def __init__(self) -> None:
        self._keys: dict[str, str] | None = None

    def of(self, history: History) -> dict[str, str]:
        """The key that each mark was imported under. A purged mark is listed by its hash."""
        if self._keys is None:
            query = (
                f"SELECT json_extract(meta, '$.{IMPORT}') AS m, key FROM changes WHERE m NOT NULL"
            )
            self._keys = dict(history.db.execute(query).fetchall())
        return self._keys

    def is_purged(self, history: History, mark: str) -> bool:
        return digest(mark.encode()) in self.of(history)


def read(folder: Folder, name: str) -> OnDisk:
    if not (found := folder.read(name)):
        raise InvalidInputError("It is not a file that can be read. Check its permissions.")
    return found


def dated(found: OnDisk, head: Change | None) -> int:
    """The time for an imported version: the file's, but not before `head` or in the future."""
    return min(max(found.modified, head.time if head else 1), dates.now())


def outside(ws: Workspace, directory: str) -> str:
    """Resolve a folder to import from or export to. It must be outside the workspace."""
    root = os.path.realpath(os.path.expanduser(directory))
    if (root + os.sep).startswith(os.path.realpath(ws.folder) + os.sep):
        raise InvalidInputError(f"{directory} is inside the workspace. Name a folder outside it.")
    return root


def is_news(history: History, head: Change, data: bytes, source: str, report: Report) -> bool:
    """Whether to import `data` as the next version. A local edit or deletion is never undone."""
    key, earlier = digest(data), history.ancestry(head)
    imported = next((change for change in earlier if change.source == source), None)
    if key in ({head.content, imported.content} if imported else {c.content for c in earlier}):
        return False
    if imported and imported.content != head.content:
        report.warn(head.key, "it has changed both there and here, so the note here was kept")
        return False
    if not imported and head.content:
        report.warn(head.key, f"it replaces a note that was here, kept as version {head.version}")
    return True
