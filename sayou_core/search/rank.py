"""Ranking notes and their passages for a query.

FTS5 only says which rows have each term. Its bm25() costs ten times as much per match, knows
nothing of a passage's neighbours or its note, and gives zero in a store of a few notes. Scores are
made here instead, in three rounds that each read more about fewer notes.
"""

from __future__ import annotations

import json
import math
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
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
_WHOLE_SCALE = 1.5  # brings a note that matches well to about 1, as the best passage is
_K1, _B = 1.2, 0.6
_PASSAGE_B, _USUAL_CHARS = 0.3, 250
_SHORTLIST = 150

_SESSION = 0.85  # a saved note was chosen; a session only happened
_OTHER_PROJECT = 0.5
_SUPERSEDED = 0.5
_OLDEST = 0.8  # what is left of a note's score however old it is
_HALF_LIFE_DAYS = 180
_DAY = 86_400_000_000
_SLOT_MASK = (1 << SLOT_BITS) - 1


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
        self, index: Index, query: str, *, max_rows: int = 200_000, now: int | None = None
    ) -> None:
        self._index = index
        self._now = now or dates.now()
        state = index.db.execute("SELECT notes, rows FROM state").fetchone()
        self._note_count, self.row_count = state
        self.frequency: dict[str, int] = {}  # by root: how many rows have it
        self._matches: dict[str, set[int]] = {}  # by root: which rows
        self._counts: list[tuple[float, Counter[int]]] = []  # by term: weight, matches per note
        self._rows: dict[int, float] = {}
        self._notes: dict[int, float] = {}
        for root, term in self._affordable(_query_terms(query), max_rows):
            self._add_term(root, term)
        self._best_row = max(self._rows.values(), default=1.0)
        self._best_note = max(self._notes.values(), default=1.0)
        # In rising order, so that a note's best row is written last.
        by_score = sorted(self._rows, key=self._rows.__getitem__)
        self._peaks = {row >> SLOT_BITS: self._rows[row] / self._best_row for row in by_score}
        rough = {n: self._peaks[n] + s / self._best_note for n, s in self._notes.items()}
        newest_first = sorted(rough, reverse=True)
        self._order = json.dumps(sorted(newest_first, key=rough.__getitem__, reverse=True))

    def count(self, scope: Scope) -> int:
        return int(self._select("count(*)", scope, 1).fetchone()[0])

    def best(self, scope: Scope, limit: int, near: str | None = None) -> list[NoteHit]:
        """The best notes, each with its passages that match or stand next to a match.

        With `near`, notes of any other project rank lower.
        """
        groups = [(scope, 1.0)]
        if near:
            others = scope.where("n.project != ?", near)
            groups = [(scope.visible_to(near), 1.0), (others, _OTHER_PROJECT)]
        shortlist = []
        for group, closeness in groups:
            columns = "n.id, n.rows, n.time, n.importance, n.is_session"
            for note, length, *traits in self._select(columns, group, limit + _SHORTLIST):
                whole, factor = self._whole(note, length), closeness * self._factor(*traits)
                shortlist.append(((self._peaks[note] + whole) * factor, note, whole, factor))
        shortlist.sort(reverse=True)
        hits = [self._read(*entry[1:]) for entry in shortlist[: limit + min(limit, 10)]]
        return sorted(hits, key=lambda hit: (-hit.score, hit.record.path))[:limit]

    def roots_in(self, row: int) -> frozenset[str]:
        return frozenset(root for root, rows in self._matches.items() if row in rows)

    def coverage(self, note: NoteHit) -> float:
        """The share of the query's words that the note has."""
        roots = self.roots_in(note.record.id << SLOT_BITS).union(*(h.roots for h in note.passages))
        return len(roots) / len(self.frequency)

    def is_unread(self, root: str) -> bool:
        """Whether the term was too common to be worth reading."""
        return bool(self.frequency.get(root)) and root not in self._matches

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

    def _add_term(self, root: str, term: str) -> None:
        # One text to parse is several times faster than a Python tuple for each match.
        query = "SELECT json_group_array(rowid) FROM terms WHERE terms MATCH ?"
        rows = json.loads(self._index.db.execute(query, (_phrase(term),)).fetchone()[0])
        self._matches[root] = set(rows)
        prior = _COMMON_WORD if vocabulary.is_common(term) else 1.0
        _increase(self._rows, rows, prior * idf(len(rows), self.row_count))
        counts = Counter([row >> SLOT_BITS for row in rows])
        counts.update([row >> SLOT_BITS for row in rows if not row & _SLOT_MASK])  # titles twice
        weight = prior * idf(len(counts), self._note_count)
        _increase(self._notes, counts, weight)
        self._counts.append((weight, counts))

    def _select(self, columns: str, scope: Scope, limit: int) -> sqlite3.Cursor:
        """The matching notes that are in `scope`, in the first round's order."""
        scope.bind(self._index)
        return self._index.db.execute(
            f"SELECT {columns} FROM json_each(?) j CROSS JOIN notes n ON n.id = j.value"
            f" WHERE {scope.sql} LIMIT ?",
            (self._order, *scope.parameters, limit),
        )

    def _whole(self, note: int, length: int) -> float:
        """BM25 of the whole note, counting passages where BM25 counts words."""
        norm = _K1 * (1 - _B + _B * length * self._note_count / self.row_count)
        score = sum(w * tf / (tf + norm) for w, counts in self._counts if (tf := counts.get(note)))
        return float(score * _WHOLE_SCALE / self._best_note)

    def _factor(self, time: int, importance: float, is_session: int) -> float:
        # Whole days, so that the same query gives the same scores a moment later.
        age = max(self._now - time, 0) // _DAY
        factor: float = _OLDEST + (1 - _OLDEST) * 0.5 ** (age / _HALF_LIFE_DAYS)
        factor *= 1 + (importance - DEFAULT_IMPORTANCE) / 20
        return factor * _SESSION if is_session else factor

    def _read(self, note: int, whole: float, factor: float) -> NoteHit:
        record = catalog.record(self._index, note)
        factor *= _SUPERSEDED if record.superseded_by else 1
        rows = self._index.db.execute(
            "SELECT * FROM passages WHERE id BETWEEN ? AND ? ORDER BY position", slots_of(note)
        ).fetchall()
        own = [0.0, *(self._passage(row[0], row[5]) for row in rows), 0.0]
        near = [
            own[n + 1] + _AFTER_MATCH * own[n] + _BEFORE_MATCH * own[n + 2]
            for n in range(len(rows))
        ]
        # Where only the title matches, the opening stands for the note.
        chosen = [n for n, score in enumerate(near) if score] or range(min(len(rows), 2))
        scores = {n: (near[n] + _WHOLE_NOTE * whole) * factor for n in chosen}
        hits = [
            Hit._make((record, *rows[n], scores[n], self.roots_in(rows[n][0])))
            for n in sorted(scores, key=lambda n: -scores[n])
        ]
        return NoteHit(record, (max(near, default=0) / 2 + whole) * factor, hits)

    def _passage(self, row: int, text: str) -> float:
        if row not in self._rows:
            return 0.0
        length = 1 - _PASSAGE_B + _PASSAGE_B * len(text) / _USUAL_CHARS
        return self._rows[row] / self._best_row * (1 + _K1) / (1 + _K1 * length)


def _increase(scores: dict[int, float], keys: Iterable[int], amount: float) -> None:
    known = scores.get
    for key in keys:
        scores[key] = known(key, 0.0) + amount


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
