"""Choosing notes by what they are, rather than by what they say."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sayou_core.search.file_hashes import Anchors
from sayou_core.search.index import Index
from sayou_core.search.schema import slots_of
from sayou_core.text import dates, frontmatter, paths
from sayou_core.text.fields import KINDS, TRUSTED, comparable
from sayou_core.text.frontmatter import Frontmatter

# The notes that supersede `n`. People number their notes afresh in each project, so an id that is
# not a record's reaches no further than its own project and the shared notes.
_SUPERSEDING = """
FROM supersedes JOIN notes s ON s.id = note WHERE target IN (n.path, n.ident) AND s.id != n.id
AND (target = n.path OR n.origin NOT NULL OR coalesce(s.project = n.project, 1))
"""


class IndexedNote(NamedTuple):
    """A current file, as the index knows it."""

    id: int
    path: str
    project: str | None
    is_session: bool
    time: int
    importance: float
    written_date: str | None
    title: str
    gist: str
    version: int
    size: int
    content_type: str
    warning: str | None
    frontmatter_json: str
    superseded_by: str | None
    ident: str | None  # its `id` field
    origin: str | None
    valid_to: int | None
    is_fix: bool
    anchors_json: str | None

    @property
    def anchors(self) -> Anchors:
        return Anchors(*json.loads(self.anchors_json)) if self.anchors_json else Anchors(None, {})

    @property
    def kind(self) -> str | None:
        """None unless it is a record."""
        kind = self.ident and self.origin in TRUSTED and self.frontmatter.get("kind")
        return kind if kind in KINDS else None

    @property
    def summary(self) -> str:
        """In one line. A record's title is only the start of its text."""
        is_alone = self.kind or not self.gist
        return (self.gist or self.title) if is_alone else f"{self.title}: {self.gist}"

    @property
    def age_days(self) -> int:
        return dates.days_since(self.date)

    @property
    def has_expired(self) -> bool:
        return self.valid_to is not None and self.valid_to < dates.now()

    @property
    def date(self) -> str:
        """The day that the note gives, or else the day it was last written."""
        return self.written_date or dates.local(self.time)

    @property
    def frontmatter(self) -> dict[str, Any]:
        return dict(json.loads(self.frontmatter_json))

    @property
    def header(self) -> Frontmatter:
        return Frontmatter(self.frontmatter, 0)


class IndexedPassage(NamedTuple):
    """A paragraph-sized piece of a note: the unit that is matched, ranked and quoted."""

    id: int
    position: int  # Its number in the note's reading order, from 0.
    line_start: int
    line_end: int
    heading: str
    text: str


class Scope(NamedTuple):
    """A condition on `notes n`. Each method gives a narrower scope."""

    sql: str = "1"
    parameters: tuple[Any, ...] = ()

    def where(self, sql: str, *parameters: Any) -> Scope:
        return Scope(f"{self.sql} AND ({sql})", self.parameters + parameters)

    def among(self, notes: Iterable[int]) -> Scope:
        return self.where("n.id IN (SELECT value FROM json_each(?))", json.dumps(list(notes)))

    def at(self, *paths: str) -> Scope:
        return self.where("n.path IN (SELECT value FROM json_each(?))", json.dumps(paths))

    def saved(self) -> Scope:
        """What somebody chose to keep, and not what the hooks did."""
        return self.where("NOT n.is_session AND NOT n.is_fix")

    def under(self, folder: str) -> Scope:
        # "0" is the character after "/".
        return (
            self.where("n.path > ? AND n.path < ?", f"{folder}/", f"{folder}0") if folder else self
        )

    def matching(self, pattern: str | None) -> Scope:
        return self.where("path_matches(?, n.path)", pattern) if pattern else self

    def visible_to(self, project: str) -> Scope:
        return self.where("n.project IS NULL OR n.project = ?", project)

    def valid(self, moment: int | None = None) -> Scope:
        """Without the notes that are superseded, have expired or say that they are untrusted."""
        return self.where(
            "n.path NOT IN (SELECT target FROM supersedes)"
            f" AND (n.ident IS NULL OR NOT EXISTS (SELECT 1 {_SUPERSEDING}))"
            " AND (n.valid_to IS NULL OR n.valid_to >= ?)"
            " AND (n.origin IS NULL OR n.origin IN (?, ?))",
            *(moment or dates.now(), *TRUSTED),
        )

    def superseded_only_by(self, notes: list[int]) -> Scope:
        """Those that are not among `notes`, and would stand again without them."""
        among, ids = "IN (SELECT value FROM json_each(?))", json.dumps(notes)
        return self.where(
            f"n.id NOT {among} AND (SELECT min(s.id {among}) {_SUPERSEDING})", ids, ids
        )

    def with_any(self, key: str, values: Iterable[Any]) -> Scope:
        pairs = [comparable(key, value) for value in values]
        return self.where(
            "n.id IN (SELECT note FROM fields WHERE key = ?"
            " AND value IN (SELECT value FROM json_each(?)))",
            *(key.strip().casefold(), json.dumps([value for _, value in pairs])),
        )

    def filtered(self, filters: Mapping[str, Any]) -> Scope:
        """Every field must match. A list asks for all of its members."""
        scope = self
        for key, value in filters.items():
            is_list = isinstance(value, list) or key.lower() == "tags"
            for member in frontmatter.as_list(value) if is_list else [value]:
                scope = scope.with_any(key, [member])
        return scope

    def bind(self, index: Index) -> None:
        if "path_matches" in self.sql:
            index.db.create_function("path_matches", 2, paths.matches, deterministic=True)


def notes(index: Index, scope: Scope, order: str = "n.path", limit: int = -1) -> list[IndexedNote]:
    scope.bind(index)
    rows = index.db.execute(
        "SELECT n.id, n.path, n.project, n.is_session, n.time, n.importance, d.date, d.title,"
        " d.gist, d.version, d.size, d.content_type, d.warning, d.frontmatter,"
        f" (SELECT min(s.path) {_SUPERSEDING}), n.ident, n.origin, n.valid_to, n.is_fix, d.anchors"
        f" FROM notes n JOIN details d USING (id) WHERE {scope.sql} ORDER BY {order} LIMIT ?",
        (*scope.parameters, limit),
    )
    return list(map(IndexedNote._make, rows))


def passages(index: Index, note_id: int) -> list[IndexedPassage]:
    """The note's passages in reading order."""
    rows = index.db.execute(
        "SELECT id, position, line_start, line_end, heading, text FROM passages"
        " WHERE id BETWEEN ? AND ? ORDER BY position",
        slots_of(note_id),
    )
    return list(map(IndexedPassage._make, rows))


def ids(index: Index, scope: Scope, limit: int = -1) -> set[int]:
    scope.bind(index)
    query = f"SELECT id FROM notes n WHERE {scope.sql} LIMIT ?"
    return {note for (note,) in index.db.execute(query, (*scope.parameters, limit))}


def count(index: Index, scope: Scope) -> int:
    scope.bind(index)
    query = f"SELECT count(*) FROM notes n WHERE {scope.sql}"
    return int(index.db.execute(query, scope.parameters).fetchone()[0])
