"""Ranking notes and their passages for a query.

FTS5 gives each term's matches; they are combined here, because a passage's rank also depends on
its neighbours and its note, and because FTS5's own IDF is zero in a store of a few notes.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from sayou_core.search import catalog
from sayou_core.search.catalog import Record, Scope
from sayou_core.search.index import SLOT_BITS, Index, slots_of
from sayou_core.text import dates, vocabulary
from sayou_core.text.note import DEFAULT_IMPORTANCE
from sayou_core.text.terms import is_unspaced, terms

MAX_TERMS = 32
_MAX_LOOKUPS = 120

_COMMON_WORD = 0.6  # weight of an everyday word, next to a telling one
_AFTER_MATCH, _BEFORE_MATCH = 0.5, 0.3  # an answer tends to follow the words of its question
_WHOLE_NOTE = 0.7
_TITLE = 2.0  # a word in the title counts as in this many passages
_K1, _B = 1.2, 0.6

_SESSION = 0.85  # a saved note was chosen; a session only happened
_OTHER_PROJECT = 0.5
_SUPERSEDED = 0.5
_OLDEST = 0.8  # what is left of a note's score however old it is
_HALF_LIFE = 180 * 86_400e6


class Hit(NamedTuple):
    record: Record
    id: int
    position: int
    line_start: int
    line_end: int
    heading: str
    text: str
    score: float
    roots: frozenset[str]  # of the query's terms in this passage


class NoteHit(NamedTuple):
    record: Record
    score: float
    passages: list[Hit]  # best first


class Ranking:
    """The matches of one query. Use it inside one read transaction of the index."""

    def __init__(
        self,
        index: Index,
        query: str,
        scope: Scope,
        *,
        project: str | None = None,
        max_rows: int = 200_000,
        now: int | None = None,
    ) -> None:
        self._index = index
        self._project = project
        self._now = now or dates.now()
        self._note_count, self.row_count = index.db.execute(
            "SELECT notes, rows FROM state"
        ).fetchone()
        self.frequency: dict[str, int] = {}  # by root: in how many rows of the whole index
        self.matches: dict[str, dict[int, float]] = {}  # by root: BM25's term factor by row
        self._rows: dict[int, float] = defaultdict(float)
        self._notes: dict[int, float] = defaultdict(float)
        self._factors: dict[int, float] = {}
        self._sessions: set[int] = set()
        scope.bind(index)
        for root, term in self._affordable(_query_terms(query), max_rows):
            self._add_term(root, term, scope)
        self._best_row = max(self._rows.values(), default=1.0)
        self._best_note = max(self._notes.values(), default=1.0)

    def __len__(self) -> int:
        return len(self._notes)

    def best(self, limit: int, *, sessions: bool | None = None) -> list[NoteHit]:
        """The best notes, each with its passages that match or stand next to a match.

        `sessions` asks for only session notes, or only saved ones.
        """
        wanted = (n for n in self._candidates if sessions in (None, n in self._sessions))
        hits = [self.note(note_id) for note_id in islice(wanted, limit + min(limit, 10))]
        return sorted(hits, key=lambda hit: (-hit.score, hit.record.path))[:limit]

    @cached_property
    def _candidates(self) -> list[int]:
        """Every matching note, in a rough order that needs no more reading."""
        peak: dict[int, float] = defaultdict(float)
        for row, score in self._rows.items():
            peak[row >> SLOT_BITS] = max(peak[row >> SLOT_BITS], score)
        rough = {
            note: (peak[note] / self._best_row + score / self._best_note) * self._factors[note]
            for note, score in self._notes.items()
        }
        return sorted(rough, key=rough.__getitem__, reverse=True)

    def note(self, note_id: int) -> NoteHit:
        record = catalog.record(self._index, note_id)
        factor = self._factors[note_id] * (_SUPERSEDED if record.superseded_by else 1)
        whole = self._notes[note_id] / self._best_note
        rows = self._index.db.execute(
            "SELECT * FROM passages WHERE id BETWEEN ? AND ? ORDER BY position", slots_of(note_id)
        ).fetchall()
        own = [0.0, *(self._rows.get(row[0], 0.0) / self._best_row for row in rows), 0.0]
        near = [
            own[n + 1] + _AFTER_MATCH * own[n] + _BEFORE_MATCH * own[n + 2]
            for n in range(len(rows))
        ]
        # Where only the title matches, the opening stands for the note.
        chosen = [n for n, score in enumerate(near) if score] or range(min(len(rows), 2))
        hits = [
            Hit._make((record, *rows[n], (near[n] + _WHOLE_NOTE * whole) * factor,
                       self.roots_in(rows[n][0])))
            for n in chosen
        ]  # fmt: skip
        hits.sort(key=lambda hit: -hit.score)
        return NoteHit(record, (max(near, default=0) / 2 + whole) * factor, hits)

    def roots_in(self, row: int) -> frozenset[str]:
        return frozenset(root for root, rows in self.matches.items() if row in rows)

    def coverage(self, note: NoteHit) -> float:
        """The share of the query's words that the note has."""
        roots = self.roots_in(note.record.id << SLOT_BITS).union(*(h.roots for h in note.passages))
        return len(roots) / len(self.frequency)

    def _affordable(self, wanted: dict[str, str], max_rows: int) -> Iterator[tuple[str, str]]:
        """The rarest terms first, until their matches would take too long to read."""
        for root, term in wanted.items():
            self.frequency[root] = self._index.db.execute(
                "SELECT count(*) FROM terms WHERE terms MATCH ?", (_phrase(term),)
            ).fetchone()[0]
        present = sorted(filter(self.frequency.get, wanted), key=self.frequency.__getitem__)
        for position, root in enumerate(present[:MAX_TERMS]):
            max_rows -= self.frequency[root]
            if max_rows >= 0 or position == 0:
                yield root, wanted[root]

    def _add_term(self, root: str, term: str, scope: Scope) -> None:
        frequency = self.frequency[root]
        their_idf = max(math.log((self.row_count - frequency + 0.5) / (frequency + 0.5)), 1e-6)
        prior = _COMMON_WORD if vocabulary.is_common(term) else 1.0
        weight = prior * idf(frequency, self.row_count)
        matches = self.matches[root] = {}
        counts: dict[int, float] = defaultdict(float)
        lengths: dict[int, int] = {}
        found = self._index.db.execute(
            "SELECT t.rowid, bm25(terms), n.id, n.rows, n.time, n.importance, n.project,"
            f" n.is_session FROM terms t CROSS JOIN notes n ON n.id = t.rowid >> {SLOT_BITS}"
            f" WHERE terms MATCH ? AND {scope.sql}",
            (_phrase(term), *scope.parameters),
        )
        for row, bm25, note, length, time, importance, project, is_session in found:
            matches[row] = -bm25 / their_idf
            self._rows[row] += weight * matches[row]
            counts[note] += _TITLE if row == note << SLOT_BITS else 1
            lengths[note] = length
            if note not in self._factors:
                self._factors[note] = self._factor(time, importance, project, is_session)
                if is_session:
                    self._sessions.add(note)
        # Estimated for the whole store, since the scope has hidden the other notes' matches.
        in_notes = len(counts) * frequency / max(len(matches), 1)
        weight = prior * idf(min(in_notes, self._note_count), self._note_count)
        average = self.row_count / self._note_count
        for note, tf in counts.items():
            self._notes[note] += weight * tf / (tf + _K1 * (1 - _B + _B * lengths[note] / average))

    def _factor(self, time: int, importance: float, project: str | None, is_session: int) -> float:
        # Whole days, so that the same query gives the same scores a moment later.
        age = max(self._now - time, 0) // 86_400e6 * 86_400e6
        factor: float = _OLDEST + (1 - _OLDEST) * 0.5 ** (age / _HALF_LIFE)
        factor *= 1 + (importance - DEFAULT_IMPORTANCE) / 20
        if self._project and project not in (None, self._project):
            factor *= _OTHER_PROJECT
        return factor * _SESSION if is_session else factor


def idf(frequency: float, total: int) -> float:
    return math.log(1 + (total - frequency + 0.5) / (frequency + 0.5))


def _query_terms(query: str) -> dict[str, str]:
    """One term for each root. Stop words count only in a query that has nothing else."""
    found = list(dict.fromkeys(terms(query)))
    found = [term for term in found if not vocabulary.is_stop(term)] or found
    if len(found) > _MAX_LOOKUPS:
        found = [term for term in found if not vocabulary.is_common(term)]
        found = found[: _MAX_LOOKUPS // 2] + found[-_MAX_LOOKUPS // 2 :]
    return {vocabulary.root(term): term for term in reversed(found)}


def _phrase(term: str) -> str:
    """A term has no quote in it, so this is never FTS5 syntax. One CJK character is a prefix."""
    return f'"{term}"*' if len(term) == 1 and is_unspaced(term) else f'"{term}"'
