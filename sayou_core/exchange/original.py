"""Importing a store of sayou 0.2.2: every workspace, by replaying its audit log."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from sayou_core.errors import InvalidInputError, NotFoundError
from sayou_core.exchange import batch
from sayou_core.exchange.batch import Item, Marks, Report
from sayou_core.search.index import Progress
from sayou_core.store import names
from sayou_core.store.change import IMPORT, KV, LINK, Change, Stamp, canonical
from sayou_core.store.content import digest
from sayou_core.store.folder import Folder
from sayou_core.store.history import History
from sayou_core.system.settings import Settings
from sayou_core.text import dates, paths
from sayou_core.text.decode import interpret
from sayou_core.workspace import keyvalues, writing
from sayou_core.workspace.core import Workspace
from sayou_core.workspace.overview import GENERATED_PREFIX

Row = dict[str, Any]
Step = Callable[[History, dict[str, str]], object]


def import_store(
    settings: Settings,
    source: str,
    *,
    storage: str | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Report:
    """`source` is the store's folder or its database. Workspaces keep their org and slug."""
    source = os.path.expanduser(source)
    database = os.path.join(source, "sayou.db") if os.path.isdir(source) else source
    if not os.path.isfile(database):
        raise InvalidInputError(f"There is no {database}. Name a folder such as ~/.sayou.")
    blobs = Folder(storage or os.path.join(os.path.dirname(database), "storage"))
    report = Report(dry_run)
    with batch.foreign_database(database) as db:
        plans = [
            (row, list(_Replay(db, row, blobs, report).items()))
            for row in _rows(db, "SELECT * FROM sayou_workspaces ORDER BY org_id, slug")
        ]
    for row, items in plans:
        with Workspace(settings._replace(org_id=row["org_id"], workspace=row["slug"])) as ws:
            batch.run(ws, items, report, progress)
    return report


class _Replay:
    def __init__(
        self, db: sqlite3.Connection, workspace: Row, blobs: Folder, report: Report
    ) -> None:
        self._workspace = workspace
        self._blobs = blobs
        self._report = report
        self._marks = Marks()
        self._places: dict[str, str] = {}

        def table(name: str, order: str) -> list[Row]:
            query = f"SELECT * FROM sayou_{name} WHERE workspace_id = ? ORDER BY {order}"
            return _rows(db, query, workspace["id"])

        self._files = {row["id"]: row for row in table("files", "path")}
        self._log = table("mutation_log", "id")
        self._values, self._links = table("kv_store", "key"), table("file_links", "created_at")
        versions = _rows(
            db,
            "SELECT v.* FROM sayou_file_versions v JOIN sayou_files f ON f.id = v.file_id"
            " WHERE f.workspace_id = ? ORDER BY f.path, v.version_number",
            workspace["id"],
        )
        self._versions = {row["id"]: row for row in versions}

    def items(self) -> Iterator[Item]:
        yield from self._logged()
        # The log can have gaps, so the catalogue has the last word.
        for version in self._versions.values():
            yield self._version_item(version, self._files[version["file_id"]]["path"], None, None)
        for file in self._files.values():
            if file["deleted_at"] and not self._is_logged_deleted(file["path"]):
                deletion = partial(self._delete, file["path"], self._stamp(file["deleted_at"]))
                yield self._item(file["path"], f"{file['id']}:{file['version_count']}", deletion)
        for row in self._values:
            mark = f"{row['id']}:{digest(str((row['value'], row['expires_at'])).encode())[:16]}"
            yield self._item(f"key {row['key']}", mark, partial(self._value, row))
        for row in self._links:
            if not row["auto_detected"]:  # the others are found again in the notes' text
                yield self._item(f"link {row['source_path']}", row["id"], partial(self._link, row))

    def _logged(self) -> Iterator[Item]:
        for entry in self._log:
            action, path = entry["action"], entry["file_path"] or ""
            origin, _, destination = path.partition(" -> ")
            mark = str(entry["id"])
            if version := self._versions.pop(entry["version_id"], None):
                copied = origin if action == "copy" else None
                yield self._version_item(version, destination if copied else path, entry, copied)
            elif action in ("delete", "move"):
                stamp = self._stamp(entry["created_at"], source=entry["agent_id"])
                delete, move = partial(self._delete, path), partial(self._move, origin, destination)
                yield self._item(path, mark, partial(move if action == "move" else delete, stamp))

    def _is_logged_deleted(self, path: str) -> bool:
        actions = [entry["action"] for entry in self._log if entry["file_path"] == path]
        return actions[-1:] == ["delete"]

    def _item(self, label: str, mark: str, step: Step) -> Item:
        mark = f"{self._workspace['id']}:{mark}"

        def work(history: History) -> bool:
            is_done = mark in self._marks.of(history) or self._marks.is_purged(history, mark)
            return not is_done and bool(step(history, {IMPORT: mark}))

        return f"{self._workspace['org_id']}/{self._workspace['slug']}: {label}", work

    def _version_item(self, row: Row, path: str, entry: Row | None, copied: str | None) -> Item:
        step = partial(self._write, row, path, entry["agent_id"] if entry else None, copied)
        return self._item(f"{path} v{row['version_number']}", row["id"], step)

    def _write(
        self,
        row: Row,
        path: str,
        source: str | None,
        copied: str | None,
        history: History,
        meta: dict[str, str],
    ) -> object:
        file, data, path = self._files[row["file_id"]], self._blob(row), self._place(history, path)
        meta = meta | {"version_id": row["id"]} | ({"copied_from": copied} if copied else {})
        # That program calls every unknown type Markdown, binary or not.
        if file["content_type"] not in (None, "text/markdown", interpret(path, data)[0]):
            meta["type"] = file["content_type"]
        if row["id"] == file["current_version_id"]:
            fields = keyvalues.parse(file["frontmatter"] or "{}")
            fields = fields if isinstance(fields, dict) else {}
            if generated := {k: v for k, v in fields.items() if k.startswith(GENERATED_PREFIX)}:
                meta["generated"] = canonical(generated)
        if not history.current(path):
            writing.check_free(history, path)
        stamp = self._stamp(row["created_at"], row["created_by"], source)
        return history.put(path, data, stamp, meta, version=row["version_number"])

    def _delete(self, path: str, stamp: Stamp, history: History, meta: dict[str, str]) -> object:
        head = history.current(self._place(history, path))
        return head and history.put(head.key, None, stamp, meta)

    def _move(
        self, old: str, new: str, stamp: Stamp, history: History, meta: dict[str, str]
    ) -> object:
        if head := history.current(self._place(history, old)):
            writing.check_free(history, self._place(history, new))
        return head and history.move(head, self._place(history, new), stamp, meta)

    def _value(self, row: Row, history: History, meta: dict[str, str]) -> object:
        if (head := history.head(row["key"], KV)) and not self._is_ours(head):
            self._report.warn(row["key"], "the key has been set here since, so it was left alone")
            return False
        if row["expires_at"]:
            meta = meta | keyvalues.expiry(row["ttl_seconds"] or 0, _moment(row["expires_at"]))
        data = keyvalues.encode(json.loads(row["value"]))
        return history.put(row["key"], data, self._stamp(row["updated_at"]), meta, KV)

    def _link(self, row: Row, history: History, meta: dict[str, str]) -> object:
        ends = (self._place(history, row[end]) for end in ("source_path", "target_path"))
        key, data = canonical([*ends, row["link_type"]]), canonical({"context": row["context"]})
        stamp = self._stamp(row["created_at"], row["created_by"])
        return history.put(key, data.encode(), stamp, meta, LINK)

    def _blob(self, row: Row) -> bytes:
        if row["s3_bucket"] != "local":
            raise NotFoundError(f"It is in the S3 bucket {row['s3_bucket']}, not on this disk.")
        if not (found := self._blobs.read(paths.file_path(f"./{row['s3_key']}"))):
            raise NotFoundError(f"Its content is missing from {self._blobs.root}.")
        if digest(found.data) != row["content_hash"]:
            raise InvalidInputError("Its content does not match its recorded hash.")
        return found.data

    def _place(self, history: History, theirs: str) -> str:
        """Their path, or one beside it if a different note was written there first."""
        if theirs not in self._places:
            path = paths.file_path(f"./{theirs}")
            head = history.head(path)
            if head and not any(map(self._is_ours, history.ancestry(head))):
                path = names.distinct(path, self._workspace["id"])
                self._report.warn(theirs, f"another note has this path, so it is at {path}")
            self._places[theirs] = path
        return self._places[theirs]

    def _is_ours(self, change: Change) -> bool:
        return change.meta.get(IMPORT, "").startswith(self._workspace["id"])

    def _stamp(self, time: str, author: str | None = None, source: str | None = None) -> Stamp:
        return Stamp(_moment(time), author or self._workspace["created_by"], source)


def _rows(db: sqlite3.Connection, query: str, *parameters: str) -> list[Row]:
    return [dict(row) for row in db.execute(query, parameters)]


def _moment(zoneless_utc: str) -> int:
    return dates.parse_moment(f"{zoneless_utc}+00:00")
