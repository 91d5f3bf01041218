"""Importing a folder of files, and exporting the current versions to one."""

from __future__ import annotations

import os
from functools import partial

from sayou_core.errors import AlreadyExistsError, InvalidInputError
from sayou_core.exchange import batch
from sayou_core.exchange.batch import Report
from sayou_core.search.index import Progress
from sayou_core.store import names
from sayou_core.store.change import Change
from sayou_core.store.content import digest
from sayou_core.store.folder import Folder
from sayou_core.store.history import History
from sayou_core.text import paths
from sayou_core.text.decode import guess_file_encoding
from sayou_core.workspace import write
from sayou_core.workspace.core import Workspace, operation

SOURCE = "import"


def import_folder(
    ws: Workspace,
    directory: str,
    *,
    into: str = "",
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Report:
    folder = Folder(batch.outside(ws, directory))
    prefix, report = paths.folder_path(into), Report(dry_run)
    if not os.path.isdir(folder.root):
        raise InvalidInputError(f"{directory} is not a folder. Name one that exists.")
    ours = os.path.realpath(ws.settings.home) + os.sep
    taken: dict[str, str] = {}

    def bring(name: str, history: History) -> bool:
        # Our own export escapes names such as `why?.md`, so map such a name back to its path.
        query = "SELECT path FROM mirror WHERE name = ?"
        (unescaped,) = history.db.execute(query, (name,)).fetchone() or (name,)
        path = paths.path_of_name(f"{prefix}/{unescaped}".lstrip("/"))
        if taken.setdefault(path, name) != name:
            raise AlreadyExistsError(f"{taken[path]} has the same path. Rename one of them.")
        found = batch.read(folder, name)
        head = history.head(path)
        if head and not batch.is_news(history, head, found.data, SOURCE, report):
            return False
        encoding = guess_file_encoding(path, found.data)
        warning = write.inspect(path, found.data, encoding=encoding)
        stamp = ws.stamp(SOURCE, batch.dated(found, head))
        write.put(history, path, found.data, stamp, encoding=encoding)
        report.warn_of_encoding(path, found.data, encoding)
        if warning:
            report.warn(path, warning)
        return True

    found = sorted(
        name for name, _ in folder.walk() if not os.path.join(folder.root, name).startswith(ours)
    )
    batch.run(ws, [(name, partial(bring, name)) for name in found], report, progress)
    return report


@operation
def export_folder(
    ws: Workspace, directory: str, *, dry_run: bool = False, progress: Progress | None = None
) -> Report:
    """Write the current versions. An existing file is replaced only if it is an older version."""
    folder, report = Folder(batch.outside(ws, directory)), Report(dry_run)
    if os.path.lexists(folder.root) and not os.path.isdir(folder.root):
        raise InvalidInputError(f"{directory} is a file. Name a folder.")
    on_disk = {entry.path: entry.name for entry in ws.mirror.entries()}
    heads = ws.history.all_current()
    for done, head in enumerate(heads, 1):
        with report.attempt(head.key), folder.syncing():
            name, data = on_disk.get(head.key) or names.portable(head.key), ws.history.read(head)
            before, there = folder.status(name), folder.read(name)
            is_needed = not there or there.data != data
            if is_needed and there and not _has_had(ws.history, head, there.data):
                raise AlreadyExistsError("A different file is there. Move it away to export this.")
            if is_needed and not dry_run and folder.replace(name, data, before, head.time) is None:
                raise AlreadyExistsError("It was being edited there. Export again.")
            report.count(is_needed)
        if progress:
            progress(done, len(heads))
    return report


def _has_had(history: History, head: Change, data: bytes) -> bool:
    key = digest(data)
    return head.content == key or any(change.content == key for change in history.ancestry(head))
