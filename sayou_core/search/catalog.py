"""Choosing notes by what they are, rather than by what they say."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sayou_core.search.index import Index
from sayou_core.text import dates, frontmatter, note, paths


class Record(NamedTuple):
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

    @property
    def date(self) -> str:
        """The day that the note gives, or else the day it was last written."""
        return self.written_date or dates.local(self.time)

    @property
    def frontmatter(self) -> dict[str, Any]:
        return dict(json.loads(self.frontmatter_json))


class Scope(NamedTuple):
    """A condition on `notes n`. Each method gives a narrower scope."""

    sql: str = "1"
    parameters: tuple[Any, ...] = ()

    def where(self, sql: str, *parameters: Any) -> Scope:
        return Scope(f"{self.sql} AND ({sql})", self.parameters + parameters)

    def under(self, folder: str) -> Scope:
        # "0" is the character after "/".
        return (
            self.where("n.path > ? AND n.path < ?", f"{folder}/", f"{folder}0") if folder else self
        )

    def matching(self, pattern: str | None) -> Scope:
        return self.where("path_matches(?, n.path)", pattern) if pattern else self

    def visible_to(self, project: str) -> Scope:
        return self.where("n.project IS NULL OR n.project = ?", project)

    def standing(self) -> Scope:
        """Without the notes that another one supersedes."""
        return self.where("n.path NOT IN (SELECT target FROM supersedes)")

    def with_any(self, key: str, values: Iterable[Any]) -> Scope:
        pairs = [note.comparable(key, value) for value in values]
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


def records(index: Index, scope: Scope, order: str = "n.path", limit: int = -1) -> list[Record]:
    scope.bind(index)
    rows = index.db.execute(
        "SELECT n.id, n.path, n.project, n.is_session, n.time, n.importance, d.date, d.title,"
        " d.gist, d.version, d.size, d.content_type, d.warning, d.frontmatter,"
        " (SELECT min(path) FROM supersedes JOIN notes ON id = note WHERE target = n.path)"
        f" FROM notes n JOIN details d USING (id) WHERE {scope.sql} ORDER BY {order} LIMIT ?",
        (*scope.parameters, limit),
    )
    return list(map(Record._make, rows))


def record(index: Index, note_id: int) -> Record:
    return records(index, Scope().where("n.id = ?", note_id))[0]


def count(index: Index, scope: Scope) -> int:
    scope.bind(index)
    query = f"SELECT count(*) FROM notes n WHERE {scope.sql}"
    return int(index.db.execute(query, scope.parameters).fetchone()[0])
