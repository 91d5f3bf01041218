"""The first round of ranking: every matching note, by which of the query's terms it has.

A common word is in thousands of rows. Those that have the same terms have the same score, so they
are handled as sets, and Python loops only over the few that come out on top.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from sayou_core.search.ranking.query import Match, Query
from sayou_core.search.schema import SLOTS

_TITLE = 3  # a word in the title counts as in this many more passages


class Term(NamedTuple):
    root: str
    is_exact: bool
    ordered: list[int]
    rows: set[int]
    notes: set[int]
    row_weight: float
    note_weight: float


class FirstPass:
    """`closeness` is by note, from 0 to 1, and lets in notes that have no term at all."""

    def __init__(
        self, query: Query, note_count: int, row_count: int, closeness: Mapping[int, float]
    ) -> None:
        self.terms = [_term(match, query, note_count, row_count) for match in query.matches]
        self.only_related: set[int] = set()
        if related := [term.notes for term in self.terms if not term.is_exact]:
            exact = (term.notes for term in self.terms if term.is_exact)
            self.only_related = self.only_related.union(*related).difference(*exact, closeness)

        rows = [
            (sum(term.row_weight for term in terms), len(terms), members)
            for terms, members in _alike([(term, term.rows) for term in self.terms], whole=False)
        ]
        rows.sort(key=lambda group: group[0])
        alone = [term.row_weight for term in self.terms if term.rows]
        self.best_row = max([*alone, *(group[0] for group in rows[-1:])], default=1.0)
        self._peaks: dict[int, float] = {}  # of the notes with several terms in one row
        for score, count, members in rows:
            if count > 1:
                self._peaks.update(dict.fromkeys([row // SLOTS for row in members], score))

        notes = [
            (sum(t.note_weight for t in terms), max(t.row_weight for t in terms), members)
            for terms, members in _alike([(term, term.notes) for term in self.terms])
        ]
        self.best_note = max((group[0] for group in notes), default=1.0)
        self._ranks: dict[float, list[Iterable[int]]] = defaultdict(list)
        together, unmatched = set(self._peaks), set(closeness)
        for score, peak, members in notes:
            whole, close = score / self.best_note, members & unmatched
            for note in close:
                top = max(peak, self._peaks.get(note, 0)) / self.best_row
                self._ranks[top + whole + closeness[note]].append((note,))
            unmatched -= close
            members.difference_update(close)
            for top, alike in self._by_peak(members, together).items():
                self._ranks[max(peak, top) / self.best_row + whole].append(alike)
        for note in unmatched:
            self._ranks[closeness[note]].append((note,))

    def _by_peak(self, notes: set[int], together: set[int]) -> Mapping[float, Iterable[int]]:
        found = defaultdict(list)
        for note in (own := notes & together):
            found[self._peaks[note]].append(note)
        notes -= own
        return {0.0: notes, **found}

    def order(self, among: set[int] | None = None) -> Iterator[int]:
        """Best first, and the newest among equals."""
        for rank in sorted(self._ranks, reverse=True):
            equals = self._ranks[rank]
            yield from sorted(
                chain(*(equals if among is None else map(among.intersection, equals))), reverse=True
            )

    def weigh(self, note: int, damping: float) -> tuple[float, float]:
        """The note's BM25, counting passages where that counts words, and its best row.

        Each is against the best of all.
        """
        title, whole, peak = note * SLOTS, 0.0, self._peaks.get(note, 0.0)
        for _, _, ordered, rows, notes, row_weight, note_weight in self.terms:
            if note in notes:
                count = bisect_left(ordered, title + SLOTS) - bisect_left(ordered, title)
                count += _TITLE * (title in rows)
                whole += note_weight * count / (count + damping)
                peak = row_weight if row_weight > peak else peak
        return whole / self.best_note, peak / self.best_row

    def terms_in(self, row: int) -> list[Term]:
        return [term for term in self.terms if row in term.rows]


def idf(frequency: float, total: int) -> float:
    return math.log(1 + (total - frequency + 0.5) / (frequency + 0.5))


def _term(match: Match, query: Query, note_count: int, row_count: int) -> Term:
    rows, notes = sorted(match.rows), {row // SLOTS for row in match.rows}
    # A stand-in is never rarer than the word that it stands for.
    least = 0 if match.is_exact else query.frequency.get(match.root, 0)
    by_row = idf(max(len(rows), least), row_count)
    by_note = idf(min(max(len(notes), least), note_count), note_count)
    weights = match.weight * by_row, match.weight * by_note
    return Term(match.root, match.is_exact, rows, set(rows), notes, *weights)


def _alike(
    having: list[tuple[Term, set[int]]], *, whole: bool = True
) -> list[tuple[tuple[Term, ...], set[int]]]:
    """The members of these sets, grouped by which of the sets they are in.

    Unless `whole`, without those that only the last set has, which tends to be most of them.
    """
    groups: list[tuple[tuple[Term, ...], set[int]]] = []
    for term, members in having:
        rest = members.copy() if whole or term is not having[-1][0] else set()
        for terms, group in groups.copy():
            if shared := group & members:
                group.difference_update(shared)
                rest -= shared
                groups.append(((*terms, term), shared))
        groups = [each for each in (*groups, ((term,), rest)) if each[1]]
    return groups
