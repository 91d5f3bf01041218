"""Reading the links between notes: those written in their text, and those added by a command."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from itertools import chain
from typing import NamedTuple

from sayou_core.search.index import Index
from sayou_core.search.resolve import Resolver
from sayou_core.store.change import LINK, Change
from sayou_core.store.history import History
from sayou_core.text import paths

# The console passes this as `most` to LinkGraph. It is more links than a page can show.
DRAWN = 1000


class Arc(NamedTuple):
    """A link from the note at the path `source` to the path `target`."""

    source: str
    target: str
    type: str
    context: str | None
    author: str
    is_written: bool  # The link is in the source's text, and was not added by a command.


def added(history: History) -> list[tuple[Change, Arc]]:
    """The links that were added by a command, with the current paths of notes that have moved."""
    found = []
    for change in history.all_current(kind=LINK):
        *ends, kind = json.loads(change.key)
        source, target = (history.follow(end, change.seq) for end in ends)
        (context,) = json.loads(history.read(change)).values()
        found.append((change, Arc(source, target, kind, context, change.author, False)))
    return found


class LinkGraph:
    """Queries for links. Each resolves them lazily, so that a caller can stop early.

    Links that were added by a command come first. Each query reads at most `most` written links,
    or all of them if that is -1.
    """

    def __init__(self, index: Index, history: History, most: int = -1) -> None:
        self.resolver = Resolver(index, history)
        self._db = index.db
        self._most = most
        self._added = [arc for _, arc in added(history) if history.current(arc.source)]

    def everything(self) -> Iterator[Arc]:
        return chain(self._added, self._written("notes n JOIN links l ON l.note = n.id"))

    def out_of(self, path: str) -> Iterator[Arc]:
        yield from (arc for arc in self._added if arc.source == path)
        yield from self._written("notes n JOIN links l ON l.note = n.id AND n.path = :of", path)

    def into(self, path: str) -> Iterator[Arc]:
        found = self._written(
            "links l CROSS JOIN notes n ON l.note = n.id"
            " AND l.name IN (SELECT value FROM json_each(:of))",
            json.dumps(sorted(self.resolver.names_of(path))),
        )
        return (arc for arc in chain(self._added, found) if arc.target == path)

    def touching(self, path: str) -> Iterator[Arc]:
        return chain(self.out_of(path), self.into(path))

    def around(self, path: str) -> Iterator[Arc]:
        """The note's own links, followed by the links of the notes at their other ends."""
        near: dict[str, None] = {}
        for arc in self.touching(path):
            near[arc.source if arc.target == path else arc.target] = None
            yield arc
        for other in near:
            yield from self.touching(other)

    def newest(self, project: str) -> Iterator[Arc]:
        yield from (a for a in self._added if project in ("", paths.project_of(a.source)))
        yield from self._written(
            "(SELECT id, path FROM notes WHERE :of IN ('', project)"
            " AND id IN (SELECT note FROM links) ORDER BY time DESC LIMIT :most) n"
            " CROSS JOIN links l ON l.note = n.id",
            project,
        )

    def among(self, notes: Collection[str]) -> Iterator[Arc]:
        found = self._written(
            "notes n CROSS JOIN links l INDEXED BY links_by_note ON l.note = n.id"
            " AND n.path IN (SELECT value FROM json_each(:of))"
            " AND l.name IN (SELECT name FROM notes JOIN names ON note = id"
            " WHERE path IN (SELECT value FROM json_each(:of)))",
            json.dumps(list(notes)),
        )
        return (
            arc for arc in chain(self._added, found) if arc.source in notes and arc.target in notes
        )

    def _written(self, rows: str, parameter: str = "") -> Iterator[Arc]:
        found = self._db.execute(
            f"SELECT n.path, l.target, l.type, l.context, d.author FROM {rows}"
            " CROSS JOIN details d ON d.id = n.id LIMIT :most",
            {"of": parameter, "most": self._most},
        )
        for source, written, kind, context, author in found.fetchall():
            if (target := self.resolver.resolve(source, written)) != source:
                yield Arc(source, target, kind, context, author, True)
