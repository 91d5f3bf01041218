"""Turning one workspace of sayou 0.2.2 into changes, by replaying its audit log."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from functools import partial

from sayou_core.errors import RemoteError
from sayou_core.exchange import batch
from sayou_core.exchange.batch import Item, Marks, Report
from sayou_core.exchange.sayou022.content import PREFETCH, Content, Row, Unreachable
from sayou_core.search.index import Progress
from sayou_core.store import names
from sayou_core.store.change import IMPORT, KV, LINK, Change, Stamp, canonical
from sayou_core.store.content import digest
from sayou_core.store.history import History
from sayou_core.text import dates, paths
from sayou_core.text.decode import interpret
from sayou_core.workspace import kv, write
from sayou_core.workspace.core import Workspace
from sayou_core.workspace.metadata import GENERATED_PREFIX

# Runs a query on the old database, given the value of its `:id` parameter.
Select = Callable[[str, str], list[Row]]
# Imports one row, storing the given `meta` with its change. The result is true if it added one.
Step = Callable[[History, dict[str, str]], object]


class Replay:
    """Reads all of the workspace's rows when it is constructed, and imports them in `run`."""

    def __init__(self, select: Select, workspace: Row, content: Content, report: Report) -> None:
        self._workspace = workspace
        self._content = content
        self._report = report
        self._marks, self._seq, self._last_imported_entry = Marks(), -1, 0
        self._local_paths: dict[str, str] = {}

        def table(name: str, order: str) -> list[Row]:
            query = f"SELECT * FROM sayou_{name} t WHERE workspace_id = :id ORDER BY t.{order}, id"
            return select(query, workspace["id"])

        self._files = {row["id"]: row for row in table("files", "path")}
        self._audit_log = table("mutation_log", "id")
        self._values, self._links = table("kv_store", "key"), table("file_links", "created_at")
        versions = select(
            "SELECT v.* FROM sayou_file_versions v JOIN sayou_files f ON f.id = v.file_id"
            " WHERE f.workspace_id = :id ORDER BY f.path, v.version_number",
            workspace["id"],
        )
        self._versions = {row["id"]: row for row in versions}
        self._versions_of_file: dict[str, list[Row]] = {name: [] for name in self._files}
        for row in versions:
            self._versions_of_file[row["file_id"]].append(row)
        self._write_order: list[Row] = []

    def run(self, ws: Workspace, progress: Progress | None) -> None:
        try:
            batch.run(ws, list(self._items()), self._report, progress)
        except Unreachable as error:
            raise RemoteError(f"Cannot fetch the notes of sayou 0.2.2. {error}", 0) from None

    def _items(self) -> Iterator[Item]:
        yield from self._audit_log_items()
        # The audit log can have gaps, so also import the versions and deletions that it lacks.
        for version in self._versions.values():
            yield self._version_item(version, self._files[version["file_id"]]["path"], None, None)
        last_action = {entry["file_path"]: entry["action"] for entry in self._audit_log}
        for file in self._files.values():
            if file["deleted_at"] and last_action.get(file["path"]) != "delete":
                deletion = partial(self._delete, file["path"], self._stamp(file["deleted_at"]))
                yield self._item(file["path"], f"{file['id']}:{file['version_count']}", deletion)
        for row in self._values:
            state = row["value"], row["expires_at"] and str(row["expires_at"])
            mark = f"{row['id']}:{digest(str(state).encode())[:16]}"
            yield self._item(f"key {row['key']}", mark, partial(self._put_value, row))
        for row in self._links:
            # A link that was detected in a note's text will be found there again by the index.
            if not row["auto_detected"]:
                yield self._item(
                    f"link {row['source_path']}", row["id"], partial(self._put_link, row)
                )

    def _audit_log_items(self) -> Iterator[Item]:
        for entry in self._audit_log:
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
        """Wrap a step so that it runs only once. `mark` identifies its row in the old store."""

        def work(history: History) -> bool:
            # Somebody else has written since the last item, perhaps a teammate who is importing
            # too, so read again what has been imported.
            if history.last_seq() != self._seq:
                self._marks = Marks()
                done = (
                    e for e in self._audit_log if self._is_done(history, e["version_id"] or e["id"])
                )
                self._last_imported_entry = max((entry["id"] for entry in done), default=0)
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
        step = partial(self._write, len(self._write_order), path, entry, copied)
        self._write_order.append(row)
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
        row, *following = self._write_order[position : position + PREFETCH]
        file, data = self._files[row["file_id"]], self._content.read(row, following)
        # A version is late if an earlier run could not fetch its content and went on past it. The
        # file may have moved since, so it is written at the file's final path.
        is_late = bool(entry and entry["id"] < self._last_imported_entry)
        path = self._local_path(history, file["path"] if is_late else path)
        meta = meta | {"version_id": row["id"]} | ({"copied_from": copied} if copied else {})
        # sayou 0.2.2 labels every unknown type as Markdown, even a binary file, so that is ignored.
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
        if head and self._must_stay_current(history, head, row, is_late):
            self._report.warn(path, f"it has changed since v{row['version_number']}, and stays so")
            again = {IMPORT: f"{meta[IMPORT]}:kept"} if self._is_imported(head) else {}
            kept = history.read(head) if head.content else None
            history.put(path, kept, head.stamp, head.content_meta | again)
        return added

    def _must_stay_current(self, history: History, head: Change, row: Row, is_late: bool) -> bool:
        """Whether `head` is newer than the imported version, which then only joins the history."""
        versions = self._versions_of_file[row["file_id"]]
        later = (each for each in versions if each["version_number"] > row["version_number"])
        if self._is_imported(head):
            was_deleted = is_late and not head.content and self._files[row["file_id"]]["deleted_at"]
            return bool(was_deleted) or any(self._is_done(history, each["id"]) for each in later)
        return "moved_to" not in head.meta

    def _delete(self, path: str, stamp: Stamp, history: History, meta: dict[str, str]) -> object:
        head = history.current(self._local_path(history, path))
        return head and history.put(head.key, None, stamp, meta)

    def _move(
        self, old: str, new: str, stamp: Stamp, history: History, meta: dict[str, str]
    ) -> object:
        if head := history.current(self._local_path(history, old)):
            write.check_free(history, self._local_path(history, new))
        return head and history.move(head, self._local_path(history, new), stamp, meta)

    def _put_value(self, row: Row, history: History, meta: dict[str, str]) -> object:
        if (head := history.head(row["key"], KV)) and not self._is_imported(head):
            self._report.warn(row["key"], "the key has been set here since, so it was left alone")
            return False
        if row["expires_at"]:
            meta = meta | kv.expiry(row["ttl_seconds"] or 0, _moment(row["expires_at"]))
        data = kv.encode(json.loads(row["value"]))
        return history.put(row["key"], data, self._stamp(row["updated_at"]), meta, KV)

    def _put_link(self, row: Row, history: History, meta: dict[str, str]) -> object:
        ends = (self._local_path(history, row[end]) for end in ("source_path", "target_path"))
        key, data = canonical([*ends, row["link_type"]]), canonical({"context": row["context"]})
        stamp = self._stamp(row["created_at"], row["created_by"])
        return history.put(key, data.encode(), stamp, meta, LINK)

    def _local_path(self, history: History, old_path: str) -> str:
        """The old path, or a variant of it if an unrelated note here already has that path."""
        if old_path not in self._local_paths:
            path = paths.file_path(f"./{old_path}")
            head = history.head(path)
            if head and not any(map(self._is_imported, history.ancestry(head))):
                path = names.distinct(path, self._workspace["id"])
                self._report.warn(old_path, f"another note has this path, so it is at {path}")
            self._local_paths[old_path] = path
        return self._local_paths[old_path]

    def _is_imported(self, change: Change) -> bool:
        """Whether the change came from this same workspace of sayou 0.2.2."""
        return change.meta.get(IMPORT, "").startswith(self._workspace["id"])

    def _stamp(self, time: object, author: str | None = None, source: str | None = None) -> Stamp:
        return Stamp(_moment(time), author or self._workspace["created_by"], source)


def _moment(zoneless_utc: object) -> int:
    return dates.parse_moment(f"{zoneless_utc}+00:00")
