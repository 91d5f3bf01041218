"""Ranking notes and their passages for a query.

FTS5 only says which rows have each term. Its bm25() costs ten times as much per match, knows
nothing of a passage's neighbours or its note, and gives zero in a store of a few notes. Scores are
made here instead, in three rounds that each read more about fewer notes.
"""

from __future__ import annotations

import json
import math
import sqlite3
from collections.abc import Mapping
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from sayou_core.search import catalog, tag_graph
from sayou_core.search.catalog import IndexedNote, Scope
from sayou_core.search.index import Index
from sayou_core.search.ranking.first_pass import FirstPass, Term
from sayou_core.search.ranking.query import Query
from sayou_core.search.schema import SLOTS, slots_of
from sayou_core.text import dates, vocabulary
from sayou_core.text.fields import DEFAULT_IMPORTANCE

_AFTER_MATCH, _BEFORE_MATCH = 0.45, 0.25  # an answer tends to follow the words of its question
_CONTINUED, _ECHO = 0.8, 0.5
_ANSWERING, _QUESTION_CHARS = 0.7, 100  # after a passage with a question this near its end
_DATED = 1.0  # for a note from the days that the query names
_PHRASE, _REACH = 0.15, 12  # for two of the query's words within this many characters
_WHOLE_NOTE, _PEAK = 1.4, 0.5  # the note's share in a passage's score, and the reverse
_WHOLE_SCALE = 1.6  # brings a note that matches well to about 1, as the best passage is
_K1, _B = 1.5, 0.75
_PASSAGE_B, _USUAL_CHARS = 0.3, 250
_MEANING, _NOTE_MEANING = 0.75, 0.4
_SHORTLIST, _NARROW = 100, 1000
_EVERYDAY = 0.4

_SESSION = 0.85  # a saved note was chosen; a session only happened
_OTHER_PROJECT = 0.5
_SUPERSEDED = 0.5
_OLDEST = 0.8  # what is left of a note's score however old it is
_HALF_LIFE_DAYS = 180


class Factors(NamedTuple):
    """What relevance is multiplied by."""

    recency: float
    importance: float
    project: float
    standing: float  # lower for a session, a superseded note or a related tag; see also precedence


class Hit(NamedTuple):
    note: IndexedNote
    id: int
    position: int
    line_start: int
    line_end: int
    heading: str
    text: str
    score: float
    roots: frozenset[str]  # of the query's terms in this passage
    factors: Factors


class NoteHit(NamedTuple):
    note: IndexedNote
    score: float
    passages: list[Hit]  # best first
    factors: Factors

    @property
    def peak(self) -> float:
        return self.passages[0].score if self.passages else self.score

    def scaled(self, by: float) -> NoteHit:
        factors = self.factors._replace(standing=self.factors.standing * by)
        hits = [hit._replace(score=hit.score * by, factors=factors) for hit in self.passages]
        return NoteHit(self.note, self.score * by, hits, factors)


class Ranking:
    """The matches of one query. Use it inside one read transaction of the index.

    `meaning` is how close some passages are to the query by their embeddings, from 0 to 1.
    """

    def __init__(
        self,
        index: Index,
        text: str,
        *,
        max_rows: int = 40_000,
        least_relation: float = tag_graph.MIN_SCORE,
        meaning: Mapping[int, float] | None = None,
        now: int | None = None,
    ) -> None:
        self._index = index
        self._now = now or dates.now()
        state = index.db.execute("SELECT notes, rows FROM state").fetchone()
        self._note_count, self.row_count = state
        self.query = Query(index, text, self.row_count, max_rows, least_relation)
        self._meaning = meaning or {}
        self._note_meaning = _peaks(self._meaning)
        self._periods = []
        if self.query.may_name_a_day:
            from sayou_core.search.ranking import period

            self._periods = period.named_in(text, self._now)
        self._first_pass = FirstPass(
            self.query, self._note_count, self.row_count, self._note_meaning
        )

    def count(self, scope: Scope) -> int:
        return int(self._among("count(*)", scope, list(self._first_pass.order())).fetchone()[0])

    def best(self, scope: Scope, limit: int, near: str | None = None) -> list[NoteHit]:
        """The best notes, each with its passages that match or stand near a match.

        With `near`, notes of any other project rank lower.
        """
        groups = [(scope, 1.0)]
        if near:
            others = scope.where("n.project != ?", near)
            groups = [(scope.visible_to(near), 1.0), (others, _OTHER_PROJECT)]
        shortlist, only_related = [], self._first_pass.only_related
        for group, project in groups:
            for note, length, time, *traits in self._first(group, limit + _SHORTLIST):
                # Whole days, so that the same query gives the same scores a moment later.
                factors = _factors(max(self._now - time, 0) // dates.DAY, project, *traits)
                whole, peak = self._weigh(note, length)
                rough = (peak + whole) * math.prod(factors)
                shortlist.append((note not in only_related, rough, note, whole, factors))
        shortlist.sort(reverse=True)
        chosen = {entry[2]: entry[3:] for entry in shortlist[: limit + min(limit // 2 + 2, 8)]}
        records = catalog.notes(self._index, Scope().among(chosen), "n.id") if chosen else []
        hits = [self._read(record, *chosen[record.id]) for record in records]
        hits.sort(key=lambda hit: (-hit.score, hit.note.path))
        exact = [hit for hit in hits if hit.note.id not in only_related]
        return below(exact, [hit for hit in hits if hit.note.id in only_related])[:limit]

    def roots_in(self, row: int) -> frozenset[str]:
        return frozenset([term.root for term in self._first_pass.terms_in(row)])

    def roots_of(self, note: NoteHit) -> frozenset[str]:
        """Those of the query's that the note has."""
        return self.roots_in(note.note.id * SLOTS).union(*(hit.roots for hit in note.passages))

    def substance(self, note: NoteHit) -> float:
        """How many of the query's words the note has, an everyday one counting for less."""
        roots = {t.root for t in self._first_pass.terms if t.is_exact and note.note.id in t.notes}
        return sum(_EVERYDAY if vocabulary.is_common(root) else 1 for root in roots)

    def is_unread(self, root: str) -> bool:
        """Whether the term was too common to be worth reading."""
        is_read = any(term.root == root for term in self._first_pass.terms)
        return bool(self.query.frequency.get(root)) and not is_read

    def _first(self, scope: Scope, limit: int) -> list[tuple[Any, ...]]:
        """The matching notes that are in `scope`, in the first round's order."""
        columns = "n.id, n.rows, n.time, n.importance, n.is_session"
        order, size = self._first_pass.order(), limit
        found: list[tuple[Any, ...]] = []
        while len(found) < limit and (some := list(islice(order, size))):
            found += islice(self._among(columns, scope, some), limit - len(found))
            if size == len(some) == limit and len(found) < limit // 2:
                # Listing a narrow scope is far quicker than looking up every match.
                members = catalog.ids(self._index, scope, _NARROW)
                if len(members) < _NARROW:
                    order = self._first_pass.order(members.difference(some))
            size *= 4
        return found

    def _among(self, columns: str, scope: Scope, notes: list[int]) -> sqlite3.Cursor:
        scope.bind(self._index)
        return self._index.db.execute(
            f"SELECT {columns} FROM json_each(?) j CROSS JOIN notes n ON n.id = j.value"
            f" WHERE {scope.sql}",
            (json.dumps(notes), *scope.parameters),
        )

    def _weigh(self, note: int, length: int) -> tuple[float, float]:
        """How well the note matches as a whole, and in its best row."""
        damping = _K1 * (1 - _B + _B * length * self._note_count / self.row_count)
        whole, peak = self._first_pass.weigh(note, damping)
        meaning = self._note_meaning.get(note, 0)
        whole = whole * _WHOLE_SCALE + _NOTE_MEANING * meaning
        if self._periods:
            whole *= 1 + _DATED * self._timeliness(note)
        return whole, peak + _MEANING * meaning

    def _timeliness(self, note: int) -> float:
        from sayou_core.search.ranking import period

        query = "SELECT date, title, path, time FROM notes JOIN details USING (id) WHERE id = ?"
        day = period.day_of(*self._index.db.execute(query, (note,)).fetchone())
        return max(each.closeness(day) for each in self._periods)

    def _read(self, record: IndexedNote, whole: float, factors: Factors) -> NoteHit:
        note = record.id
        if record.superseded_by:
            factors = factors._replace(standing=factors.standing * _SUPERSEDED)
        rows = self._index.db.execute(
            "SELECT * FROM passages WHERE id BETWEEN ? AND ? ORDER BY position", slots_of(note)
        ).fetchall()
        terms = [self._first_pass.terms_in(row[0]) for row in rows]
        roots = [frozenset([term.root for term in found]) for found in terms]
        own = [self._passage(*each) for each in zip(rows, terms, roots, strict=True)]
        near = _spread(rows, own, _ANSWERING)
        if note in self._note_meaning:
            # Any question is close in meaning to a query, so its answer gets no more for that.
            own = [_MEANING * self._meaning.get(row[0], 0) for row in rows]
            near = [a + b for a, b in zip(near, _spread(rows, own, _AFTER_MATCH), strict=True)]
        # Where only the title matches, the opening stands for the note.
        chosen = [n for n, score in enumerate(near) if score > 0.01] or range(min(len(rows), 2))
        factor = math.prod(factors)
        hits = [
            Hit._make(
                (record, *rows[n], (near[n] + _WHOLE_NOTE * whole) * factor, roots[n], factors)
            )
            for n in sorted(chosen, key=near.__getitem__, reverse=True)
        ]
        return NoteHit(record, (_PEAK * max(near, default=0) + whole) * factor, hits, factors)

    def _passage(self, row: tuple[Any, ...], terms: list[Term], roots: frozenset[str]) -> float:
        score = 0.0
        if roots:
            length = 1 - _PASSAGE_B + _PASSAGE_B * len(row[5]) / _USUAL_CHARS
            score = sum([term.row_weight for term in terms]) / self._first_pass.best_row
            score *= (1 + _K1) / (1 + _K1 * length)
        if len(roots) > 1:
            text, pairs = row[5].lower(), filter(roots.issuperset, self.query.neighbours)
            score *= 1 + _PHRASE * min(sum(_are_close(text, *pair) for pair in pairs), 3)
        return score


def below(first: list[NoteHit], others: list[NoteHit]) -> list[NoteHit]:
    """`others` after `first`, with their scores and their passages' lowered to keep them there."""
    if not (first and others):
        return first + others
    by_note = first[-1].score / max(hit.score for hit in others)
    by_passage = min(hit.peak for hit in first) / max(hit.peak for hit in others)
    return first + [hit.scaled(min(0.95 * by_note, 0.95 * by_passage, 1)) for hit in others]


@lru_cache(maxsize=4096)
def _factors(days: int, project: float, importance: float, is_session: int) -> Factors:
    recency = _OLDEST + (1 - _OLDEST) * 0.5 ** (days / _HALF_LIFE_DAYS)
    weight = 1 + (importance - DEFAULT_IMPORTANCE) / 20
    return Factors(recency, weight, project, _SESSION if is_session else 1.0)


def _spread(rows: list[tuple[Any, ...]], scores: list[float], answering: float) -> list[float]:
    """Each passage's score, with a share of those before and after it."""
    own, near, carried = [0.0, *scores, 0.0], [], 0.0
    for n, row in enumerate(rows):
        if carried := own[n] + _ECHO * carried:
            before = rows[n - 1]
            # "Here is the schema:" is about the code that follows, as a list is about its start.
            if before[5].endswith(":") or row[2] - before[3] < 2:
                carried *= _CONTINUED
            else:
                carried *= answering if "?" in before[5][-_QUESTION_CHARS:] else _AFTER_MATCH
        near.append(own[n + 1] + carried + _BEFORE_MATCH * own[n + 2])
    return near


def _are_close(text: str, first: str, second: str) -> bool:
    start, reach = -1, _REACH + len(second)
    while (start := text.find(first, start + 1)) >= 0:
        if second in text[max(start - reach, 0) : start + len(first) + reach]:
            return True
    return False


def _peaks(rows: Mapping[int, float]) -> dict[int, float]:
    """Each note's best row: in rising order, it is written last."""
    return {row // SLOTS: rows[row] for row in sorted(rows, key=rows.__getitem__)}
