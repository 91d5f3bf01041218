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
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sayou_core.search import catalog, tags
from sayou_core.search.catalog import Record, Scope
from sayou_core.search.index import SLOT_BITS, Index, slots_of
from sayou_core.search.query import Match, Query
from sayou_core.text import dates
from sayou_core.text.note import DEFAULT_IMPORTANCE

_AFTER_MATCH, _BEFORE_MATCH = 0.45, 0.25  # an answer tends to follow the words of its question
_CONTINUED, _ECHO = 0.8, 0.5
_ANSWERING, _QUESTION_CHARS = 0.7, 100  # after a passage with a question this near its end
_DATED = 1.0  # for a note from the days that the query names
_PHRASE, _REACH = 0.15, 12  # for two of the query's words within this many characters
_WHOLE_NOTE, _PEAK = 1.4, 0.5  # the note's share in a passage's score, and the reverse
_WHOLE_SCALE = 1.6  # brings a note that matches well to about 1, as the best passage is
_TITLE = 3  # a word in the title counts as in this many more passages
_K1, _B = 1.5, 0.75
_PASSAGE_B, _USUAL_CHARS = 0.3, 250
_MEANING, _NOTE_MEANING = 0.75, 0.4
_SHORTLIST = 100

_SESSION = 0.85  # a saved note was chosen; a session only happened
_OTHER_PROJECT = 0.5
_SUPERSEDED = 0.5
_OLDEST = 0.8  # what is left of a note's score however old it is
_HALF_LIFE_DAYS = 180
_DAY = 86_400_000_000
_SLOT_MASK = (1 << SLOT_BITS) - 1


class Factors(NamedTuple):
    """What relevance is multiplied by."""

    recency: float
    importance: float
    project: float
    standing: float  # of a session, a superseded note, or one found only through a related tag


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
    factors: Factors


class NoteHit(NamedTuple):
    record: Record
    score: float
    passages: list[Hit]  # best first
    factors: Factors

    def scaled(self, by: float) -> NoteHit:
        factors = self.factors._replace(standing=self.factors.standing * by)
        hits = [hit._replace(score=hit.score * by, factors=factors) for hit in self.passages]
        return NoteHit(self.record, self.score * by, hits, factors)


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
        least_relation: float = tags.MIN_SCORE,
        meaning: Mapping[int, float] | None = None,
        now: int | None = None,
    ) -> None:
        self._index = index
        self._now = now or dates.now()
        state = index.db.execute("SELECT notes, rows FROM state").fetchone()
        self._note_count, self.row_count = state
        self.query = Query(index, text, max_rows, least_relation)
        self._matches: dict[str, set[int]] = {}  # by root: which rows
        self._counts: list[tuple[float, Counter[int]]] = []  # by term: weight, matches per note
        self._rows: dict[int, float] = {}
        self._notes: dict[int, float] = {}
        self._meaning = meaning or {}
        self._note_meaning = _peaks(self._meaning)
        self._periods = []
        if self.query.may_name_a_day:
            from sayou_core.search import period  # most prompts need not pay for its patterns

            self._periods = period.named_in(text, self._now)
        for match in self.query.matches:
            if match.is_exact:
                self._add(match)
        exact = set(self._notes)
        for match in self.query.matches:
            if not match.is_exact:
                self._add(match)
        self._only_related = self._notes.keys() - exact - self._note_meaning.keys()
        self._best_row = max(self._rows.values(), default=1.0)
        self._best_note = max(self._notes.values(), default=1.0)
        self._peaks = _peaks(self._rows)
        row_scale, note_scale = 1 / self._best_row, 1 / self._best_note
        rough = {n: self._peaks[n] * row_scale + s * note_scale for n, s in self._notes.items()}
        for note, closeness in self._note_meaning.items():
            rough[note] = rough.get(note, 0) + closeness
        newest_first = sorted(rough, reverse=True)
        self._order = json.dumps(sorted(newest_first, key=rough.__getitem__, reverse=True))

    def count(self, scope: Scope) -> int:
        return int(self._select("count(*)", scope, 1).fetchone()[0])

    def best(self, scope: Scope, limit: int, near: str | None = None) -> list[NoteHit]:
        """The best notes, each with its passages that match or stand near a match.

        With `near`, notes of any other project rank lower.
        """
        groups = [(scope, 1.0)]
        if near:
            others = scope.where("n.project != ?", near)
            groups = [(scope.visible_to(near), 1.0), (others, _OTHER_PROJECT)]
        shortlist = []
        for group, project in groups:
            columns = "n.id, n.rows, n.time, n.importance, n.is_session"
            for note, length, *traits in self._select(columns, group, limit + _SHORTLIST):
                whole, factors = self._whole(note, length), self._factors(project, *traits)
                peak = self._peaks.get(note, 0) / self._best_row
                peak += _MEANING * self._note_meaning.get(note, 0)
                rough = (peak + whole) * math.prod(factors)
                shortlist.append((note not in self._only_related, rough, note, whole, factors))
        shortlist.sort(reverse=True)
        hits = [self._read(*entry[2:]) for entry in shortlist[: limit + min(limit // 2 + 2, 8)]]
        hits.sort(key=lambda hit: (-hit.score, hit.record.path))
        exact = [hit for hit in hits if hit.record.id not in self._only_related]
        return below(exact, [hit for hit in hits if hit.record.id in self._only_related])[:limit]

    def roots_in(self, row: int) -> frozenset[str]:
        return frozenset([root for root, rows in self._matches.items() if row in rows])

    def coverage(self, note: NoteHit) -> float:
        """The share of the query's words that the note has."""
        roots = self.roots_in(note.record.id << SLOT_BITS).union(*(h.roots for h in note.passages))
        return len(roots) / len(self.query.frequency)

    def is_unread(self, root: str) -> bool:
        """Whether the term was too common to be worth reading."""
        return bool(self.query.frequency.get(root)) and root not in self._matches

    def _add(self, match: Match) -> None:
        rows = match.rows
        self._matches.setdefault(match.root, set()).update(rows)
        counts = Counter([row >> SLOT_BITS for row in rows])
        counts.update([row >> SLOT_BITS for row in rows if not row & _SLOT_MASK] * _TITLE)
        # A stand-in is never rarer than the word that it stands for.
        least = 0 if match.is_exact else self.query.frequency.get(match.root, 0)
        _increase(self._rows, rows, match.weight * idf(max(len(rows), least), self.row_count))
        in_notes = min(max(len(counts), least), self._note_count)
        weight = match.weight * idf(in_notes, self._note_count)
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
        score = sum(
            [w * tf / (tf + norm) for w, counts in self._counts if (tf := counts.get(note))]
        )
        meaning = _NOTE_MEANING * self._note_meaning.get(note, 0)
        whole = float(score * _WHOLE_SCALE / self._best_note + meaning)
        return whole * (1 + _DATED * self._timeliness(note)) if self._periods else whole

    def _timeliness(self, note: int) -> float:
        from sayou_core.search import period

        query = "SELECT date, title, path, time FROM notes JOIN details USING (id) WHERE id = ?"
        day = period.day_of(*self._index.db.execute(query, (note,)).fetchone())
        return max(each.closeness(day) for each in self._periods)

    def _factors(self, project: float, time: int, importance: float, is_session: int) -> Factors:
        # Whole days, so that the same query gives the same scores a moment later.
        age = max(self._now - time, 0) // _DAY
        recency = _OLDEST + (1 - _OLDEST) * 0.5 ** (age / _HALF_LIFE_DAYS)
        weight = 1 + (importance - DEFAULT_IMPORTANCE) / 20
        return Factors(recency, weight, project, _SESSION if is_session else 1.0)

    def _read(self, note: int, whole: float, factors: Factors) -> NoteHit:
        record = catalog.record(self._index, note)
        if record.superseded_by:
            factors = factors._replace(standing=factors.standing * _SUPERSEDED)
        rows = self._index.db.execute(
            "SELECT * FROM passages WHERE id BETWEEN ? AND ? ORDER BY position", slots_of(note)
        ).fetchall()
        roots = [self.roots_in(row[0]) if row[0] in self._rows else frozenset() for row in rows]
        own = [self._passage(*pair) for pair in zip(rows, roots, strict=True)]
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

    def _passage(self, row: tuple[Any, ...], roots: frozenset[str]) -> float:
        score = 0.0
        if roots:
            length = 1 - _PASSAGE_B + _PASSAGE_B * len(row[5]) / _USUAL_CHARS
            score = self._rows[row[0]] / self._best_row * (1 + _K1) / (1 + _K1 * length)
        if len(roots) > 1:
            text, pairs = row[5].lower(), filter(roots.issuperset, self.query.neighbours)
            score *= 1 + _PHRASE * min(sum(_are_close(text, *pair) for pair in pairs), 3)
        return score


def below(first: list[NoteHit], others: list[NoteHit]) -> list[NoteHit]:
    """`others` after `first`, with their scores and their passages' lowered to keep them there."""
    if not (first and others):
        return first + others

    def peak(hit: NoteHit) -> float:
        return hit.passages[0].score if hit.passages else hit.score

    by_note = first[-1].score / max(hit.score for hit in others)
    by_passage = min(map(peak, first)) / max(map(peak, others))
    return first + [hit.scaled(min(0.95 * by_note, 0.95 * by_passage, 1)) for hit in others]


def idf(frequency: float, total: int) -> float:
    return math.log(1 + (total - frequency + 0.5) / (frequency + 0.5))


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
    return {row >> SLOT_BITS: rows[row] for row in sorted(rows, key=rows.__getitem__)}


def _increase(scores: dict[int, float], keys: Iterable[int], amount: float) -> None:
    if not scores:
        scores.update(dict.fromkeys(keys, amount))
        return
    known = scores.get
    for key in keys:
        scores[key] = known(key, 0.0) + amount
