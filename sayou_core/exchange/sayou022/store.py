"""Importing a store of sayou 0.2.2: every workspace, by replaying its audit log."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from sayou_core.errors import InvalidInputError, RemoteError
from sayou_core.exchange import batch
from sayou_core.exchange.batch import Item, Marks, Report
from sayou_core.exchange.sayou022.content import AHEAD, Content, Row, Unreachable
from sayou_core.search.index import Progress
from sayou_core.store import names
from sayou_core.store.change import IMPORT, KV, LINK, Change, Stamp, canonical
from sayou_core.store.content import digest
from sayou_core.store.history import History
from sayou_core.system import extras, home
from sayou_core.system.settings import Settings
from sayou_core.text import dates, paths
from sayou_core.text.decode import interpret
from sayou_core.workspace import kv, write
from sayou_core.workspace.core import Workspace
from sayou_core.workspace.metadata import GENERATED_PREFIX

STORAGE = "~/.sayou/storage"

Select = Callable[[str, str], list[Row]]  # a query, and the value of its `:id`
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
    report = Report(dry_run)
    if "://" in source:
        if home.without_secrets(source) != settings.team_database:
            raise InvalidInputError("That is not the database in SAYOU_DATABASE_URL. Set it there.")
        import_team(settings, storage, report, progress, every=True)
        return report
    source = os.path.expanduser(source)
    database = os.path.join(source, "sayou.db") if os.path.isdir(source) else source
    if not os.path.isfile(database):
        raise InvalidInputError(f"There is no {database}. Name a folder such as ~/.sayou.")
    storage = storage or os.path.join(os.path.dirname(database), "storage")
    with closing(Content(settings, storage)) as content:
        with batch.foreign_database(database) as db:
            rows = _select(db, "SELECT * FROM sayou_workspaces ORDER BY org_id, slug", "")
            replays = [Replay(partial(_select, db), row, content, report) for row in rows]
        for row, replay in zip(rows, replays, strict=True):
            with Workspace(settings._replace(org_id=row["org_id"], workspace=row["slug"])) as ws:
                replay.run(ws, progress)
    return report


def import_team(
    settings: Settings,
    storage: str | None,
    report: Report,
    progress: Progress | None = None,
    *,
    every: bool = False,
) -> None:
    extras.require_database(settings.database_url)
    from sayou_core.exchange.sayou022 import team

    folder = os.path.expanduser(storage or STORAGE)
    team.bring(settings, folder, report, progress, every=every)


class Replay:
    """One workspace's rows, read at once."""

    def __init__(self, select: Select, workspace: Row, content: Content, report: Report) -> None:
        self._workspace = workspace
        self._content = content
        self._report = report
        self._marks, self._seq, self._last_done = Marks(), -1, 0
        self._places: dict[str, str] = {}

        def table(name: str, order: str) -> list[Row]:
            query = f"SELECT * FROM sayou_{name} t WHERE workspace_id = :id ORDER BY t.{order}, id"
            return select(query, workspace["id"])

        self._files = {row["id"]: row for row in table("files", "path")}
        self._log = table("mutation_log", "id")
        self._values, self._links = table("kv_store", "key"), table("file_links", "created_at")
        versions = select(
            "SELECT v.* FROM sayou_file_versions v JOIN sayou_files f ON f.id = v.file_id"
            " WHERE f.workspace_id = :id ORDER BY f.path, v.version_number",
            workspace["id"],
        )
        self._versions = {row["id"]: row for row in versions}
        self._of_file: dict[str, list[Row]] = {name: [] for name in self._files}
        for row in versions:
            self._of_file[row["file_id"]].append(row)
        self._in_order: list[Row] = []

    def run(self, ws: Workspace, progress: Progress | None) -> None:
        try:
            batch.run(ws, list(self._items()), self._report, progress)
        except Unreachable as error:
            raise RemoteError(f"Cannot fetch the notes of sayou 0.2.2. {error}", 0) from None

    def _items(self) -> Iterator[Item]:
        yield from self._logged()
        # The log can have gaps, so the catalogue has the last word.
        for version in self._versions.values():
            yield self._version_item(version, self._files[version["file_id"]]["path"], None, None)
        last_action = {entry["file_path"]: entry["action"] for entry in self._log}
        for file in self._files.values():
            if file["deleted_at"] and last_action.get(file["path"]) != "delete":
                deletion = partial(self._delete, file["path"], self._stamp(file["deleted_at"]))
                yield self._item(file["path"], f"{file['id']}:{file['version_count']}", deletion)
        for row in self._values:
            state = row["value"], row["expires_at"] and str(row["expires_at"])
            mark = f"{row['id']}:{digest(str(state).encode())[:16]}"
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

    def _item(self, label: str, mark: str, step: Step) -> Item:
        def work(history: History) -> bool:
            if history.last_seq() != self._seq:  # a teammate may be importing too
                self._marks = Marks()
                done = (e for e in self._log if self._is_done(history, e["version_id"] or e["id"]))
                self._last_done = max((entry["id"] for entry in done), default=0)
            try:
                meta = {IMPORT: f"{self._workspace['id']}:{mark}"}
                return not self._is_done(history, mark) and bool(step(history, meta))
            finally:
                self._seq = history.last_seq()

        return f"{self._workspace['org_id']}/{self._workspace['slug']}: {label}", work

    def _is_done(self, history: History, name: object) -> bool:
        mark = f"{self._workspace['id']}:{name}"
        return mark in self._marks.of(history) or self._marks.is_purged(history, mark)

    def _version_item(self, row: Row, path: str, entry: Row | None, copied: str | None) -> Item:
        step = partial(self._write, len(self._in_order), path, entry, copied)
        self._in_order.append(row)
        return self._item(f"{path} v{row['version_number']}", row["id"], step)

    def _write(
        self,
        position: int,
        path: str,
        entry: Row | None,
        copied: str | None,
        history: History,
        meta: dict[str, str],
    ) -> object:
        row, *following = self._in_order[position : position + AHEAD]
        file, data = self._files[row["file_id"]], self._content.read(row, following)
        # Its content could not be had the first time, and the file may have moved since.
        is_late = bool(entry and entry["id"] < self._last_done)
        path = self._place(history, file["path"] if is_late else path)
        meta = meta | {"version_id": row["id"]} | ({"copied_from": copied} if copied else {})
        # That program calls every unknown type Markdown, binary or not.
        if file["content_type"] not in (None, "text/markdown", interpret(path, data)[0]):
            meta["type"] = file["content_type"]
        if row["id"] == file["current_version_id"]:
            fields = kv.parse(file["frontmatter"] or "{}")
            fields = fields if isinstance(fields, dict) else {}
            if generated := {k: v for k, v in fields.items() if k.startswith(GENERATED_PREFIX)}:
                meta["generated"] = canonical(generated)
        if not history.current(path):
            write.check_free(history, path)
        head, source = history.head(path), entry["agent_id"] if entry else None
        stamp = self._stamp(row["created_at"], row["created_by"], source)
        added = history.put(path, data, stamp, meta, version=row["version_number"])
        if head and self._outranks(history, head, row, is_late):
            self._report.warn(path, f"it has changed since v{row['version_number']}, and stays so")
            again = {IMPORT: f"{meta[IMPORT]}:kept"} if self._is_ours(head) else {}
            kept = history.read(head) if head.content else None
            history.put(path, kept, head.stamp, head.content_meta | again)
        return added

    def _outranks(self, history: History, head: Change, row: Row, is_late: bool) -> bool:
        """Whether what stands is newer than this version, which is then only for the history."""
        versions = self._of_file[row["file_id"]]
        later = (each for each in versions if each["version_number"] > row["version_number"])
        if self._is_ours(head):
            was_deleted = is_late and not head.content and self._files[row["file_id"]]["deleted_at"]
            return bool(was_deleted) or any(self._is_done(history, each["id"]) for each in later)
        return "moved_to" not in head.meta

    def _delete(self, path: str, stamp: Stamp, history: History, meta: dict[str, str]) -> object:
        head = history.current(self._place(history, path))
        return head and history.put(head.key, None, stamp, meta)

    def _move(
        self, old: str, new: str, stamp: Stamp, history: History, meta: dict[str, str]
    ) -> object:
        if head := history.current(self._place(history, old)):
            write.check_free(history, self._place(history, new))
        return head and history.move(head, self._place(history, new), stamp, meta)

    def _value(self, row: Row, history: History, meta: dict[str, str]) -> object:
        if (head := history.head(row["key"], KV)) and not self._is_ours(head):
            self._report.warn(row["key"], "the key has been set here since, so it was left alone")
            return False
        if row["expires_at"]:
            meta = meta | kv.expiry(row["ttl_seconds"] or 0, _moment(row["expires_at"]))
        data = kv.encode(json.loads(row["value"]))
        return history.put(row["key"], data, self._stamp(row["updated_at"]), meta, KV)

    def _link(self, row: Row, history: History, meta: dict[str, str]) -> object:
        ends = (self._place(history, row[end]) for end in ("source_path", "target_path"))
        key, data = canonical([*ends, row["link_type"]]), canonical({"context": row["context"]})
        stamp = self._stamp(row["created_at"], row["created_by"])
        return history.put(key, data.encode(), stamp, meta, LINK)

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

    def _stamp(self, time: object, author: str | None = None, source: str | None = None) -> Stamp:
        return Stamp(_moment(time), author or self._workspace["created_by"], source)


def _select(db: sqlite3.Connection, query: str, name: str) -> list[Row]:
    return [dict(row) for row in db.execute(query, {"id": name})]


def _moment(zoneless_utc: object) -> int:
    return dates.parse_moment(f"{zoneless_utc}+00:00")
