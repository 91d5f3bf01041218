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

from sayou_core.search.index import SLOT_BITS
from sayou_core.search.query import Match, Query

_TITLE = 3  # a word in the title counts as in this many more passages


class Term(NamedTuple):
    root: str
    is_exact: bool
    ordered: list[int]
    rows: set[int]
    notes: set[int]
    row_weight: float
    note_weight: float

    def frequency_in(self, note: int) -> int:
        title, rows = note << SLOT_BITS, self.ordered
        count = bisect_left(rows, title + (1 << SLOT_BITS)) - bisect_left(rows, title)
        return count + _TITLE * (title in self.rows)


class Tally:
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
                self._peaks.update(dict.fromkeys([row >> SLOT_BITS for row in members], score))

        notes = [
            (sum(t.note_weight for t in terms), max(t.row_weight for t in terms), members)
            for terms, members in _alike([(term, term.notes) for term in self.terms])
        ]
        self.best_note = max((group[0] for group in notes), default=1.0)
        self._ranks: dict[float, list[Iterable[int]]] = defaultdict(list)
        special = self._peaks.keys() | closeness.keys()
        for score, peak, members in notes:
            whole, own = score / self.best_note, members & special
            for note in own:
                top = max(peak, self._peaks.get(note, 0)) / self.best_row
                self._ranks[top + whole + closeness.get(note, 0)].append((note,))
            members.difference_update(own)
            special -= own
            self._ranks[peak / self.best_row + whole].append(members)
        for note in special:
            self._ranks[closeness[note]].append((note,))

    def order(self) -> Iterator[int]:
        """Best first, and the newest among equals."""
        for rank in sorted(self._ranks, reverse=True):
            yield from sorted(chain(*self._ranks[rank]), reverse=True)

    def peak(self, note: int) -> float:
        """The note's best row, against the best of all."""
        alone = [term.row_weight for term in self.terms if note in term.notes]
        return max([self._peaks.get(note, 0), *alone]) / self.best_row

    def terms_in(self, row: int) -> list[Term]:
        return [term for term in self.terms if row in term.rows]


def idf(frequency: float, total: int) -> float:
    return math.log(1 + (total - frequency + 0.5) / (frequency + 0.5))


def _term(match: Match, query: Query, note_count: int, row_count: int) -> Term:
    rows, notes = sorted(match.rows), {row >> SLOT_BITS for row in match.rows}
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
