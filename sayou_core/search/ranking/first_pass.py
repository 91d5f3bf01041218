"""The first round of ranking: ordering every matching note by which of the query's terms it has.

A common word is in thousands of rows. Rows or notes that have the same terms have the same score,
so they are handled together as sets, and Python loops only over the few that come out on top.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from sayou_core.search.ranking import weights
from sayou_core.search.ranking.query import Match, Query
from sayou_core.search.schema import SLOTS, title_row


class Term:
    """A word of the query, or a related tag, with where it occurs and how much a match is worth."""

    def __init__(self, match: Match, query: Query, note_count: int, row_count: int) -> None:
        self.root = match.root
        self.is_exact = match.is_exact
        self.sorted_rows = sorted(match.rows)
        self.rows = set(match.rows)
        self.notes = {row // SLOTS for row in match.rows}
        # A related tag must not count as rarer, and so worth more, than the word it stands in for.
        at_least = 0 if match.is_exact else query.frequency.get(match.root, 0)
        in_rows = max(len(self.rows), at_least)
        in_notes = min(max(len(self.notes), at_least), note_count)
        self.row_weight = match.weight * idf(in_rows, row_count)
        self.note_weight = match.weight * idf(in_notes, note_count)


class FirstPass:
    """`meaning` maps note ids to closeness in meaning, from 0 to 1. Such a note needs no term."""

    def __init__(
        self, query: Query, note_count: int, row_count: int, meaning: Mapping[int, float]
    ) -> None:
        self.terms = [Term(match, query, note_count, row_count) for match in query.matches]
        self._notes_per_row = note_count / row_count if row_count else 0.0
        related = set[int]().union(*(term.notes for term in self.terms if not term.is_exact))
        exact = (term.notes for term in self.terms if term.is_exact)
        self.found_only_by_related_tag = related.difference(*exact, meaning)

        # The weight of each note's best row, for the notes that have several terms in one row.
        self._best_rows = _best_shared_rows(self.terms)
        single_terms = (term.row_weight for term in self.terms if term.rows)
        self._top_row = max(chain(single_terms, self._best_rows.values()), default=1.0)

        groups = _group_by_terms([(term, term.notes) for term in self.terms])
        note_weights = [sum(term.note_weight for term in terms) for terms, _ in groups]
        self._top_note = max(note_weights, default=1.0)

        self._by_score: dict[float, list[Iterable[int]]] = defaultdict(list)
        # These notes cannot be scored with their group, because each has something of its own.
        special, without_terms = {*self._best_rows, *meaning}, set(meaning)
        for (terms, notes), note_weight in zip(groups, note_weights, strict=True):
            whole = note_weight / self._top_note
            best_term = max(term.row_weight for term in terms)
            for note in (singled_out := notes & special):
                best_row = max(best_term, self._best_rows.get(note, 0)) / self._top_row
                self._by_score[best_row + whole + meaning.get(note, 0)].append((note,))
            notes.difference_update(singled_out)
            without_terms -= singled_out
            self._by_score[best_term / self._top_row + whole].append(notes)
        for note in without_terms:
            self._by_score[meaning[note]].append((note,))

    def order(self, among: set[int] | None = None) -> Iterator[int]:
        """Note ids from best to worst. Of equal notes, the one indexed last comes first."""
        for score in sorted(self._by_score, reverse=True):
            equals = self._by_score[score]
            if among is not None:
                equals = [among.intersection(notes) for notes in equals]
            yield from sorted(chain.from_iterable(equals), reverse=True)

    def score_note(self, note_id: int, row_count: int) -> tuple[float, float]:
        """The note's BM25 and the weight of its best row, each from 0 to 1.

        BM25 usually counts words. Here a term's frequency is the number of rows that have it, and
        the note's length is its `row_count`.
        """
        penalty = weights.NOTE_LENGTH_PENALTY
        damping = weights.BM25_K1 * (1 - penalty + penalty * row_count * self._notes_per_row)
        title, bm25, best_row = title_row(note_id), 0.0, self._best_rows.get(note_id, 0.0)
        for term in self.terms:
            if note_id in term.notes:
                rows = term.sorted_rows
                frequency = bisect_left(rows, title + SLOTS) - bisect_left(rows, title)
                if title in term.rows:
                    frequency += weights.TITLE_BONUS
                bm25 += term.note_weight * frequency / (frequency + damping)
                best_row = max(best_row, term.row_weight)
        return bm25 / self._top_note, best_row / self._top_row

    def score_row(self, terms: list[Term]) -> float:
        """The weight of a row that has these terms, where the best row of all has 1."""
        return sum([term.row_weight for term in terms]) / self._top_row

    def terms_in(self, row: int) -> list[Term]:
        return [term for term in self.terms if row in term.rows]


def idf(frequency: float, total: int) -> float:
    """BM25's inverse document frequency, in the form that is never negative."""
    return math.log(1 + (total - frequency + 0.5) / (frequency + 0.5))


def _best_shared_rows(terms: list[Term]) -> dict[int, float]:
    """For each note with several terms in one row, the total weight of the best such row."""
    groups = _group_by_terms([(term, term.rows) for term in terms], skip_last_alone=True)
    rows_by_weight = defaultdict(list)
    for shared, rows in groups:
        if len(shared) > 1:
            rows_by_weight[sum(term.row_weight for term in shared)].append(rows)
    best: dict[int, float] = {}
    # Going from light to heavy leaves each note with the weight of its heaviest row.
    for weight in sorted(rows_by_weight):
        notes = [row // SLOTS for rows in rows_by_weight[weight] for row in rows]
        best.update(dict.fromkeys(notes, weight))
    return best


def _group_by_terms(
    occurrences: list[tuple[Term, set[int]]], *, skip_last_alone: bool = False
) -> list[tuple[tuple[Term, ...], set[int]]]:
    """Splits the ids of rows or notes into groups whose members have exactly the same terms.

    `skip_last_alone` leaves out the ids that have only the last term. That term tends to be the
    commonest, so this saves copying the largest set.
    """
    groups: list[tuple[tuple[Term, ...], set[int]]] = []
    for number, (term, ids) in enumerate(occurrences, 1):
        alone = set() if skip_last_alone and number == len(occurrences) else ids.copy()
        for terms, members in groups.copy():
            if shared := members & ids:
                members.difference_update(shared)
                alone -= shared
                groups.append(((*terms, term), shared))
        groups.append(((term,), alone))
        groups = [(terms, members) for terms, members in groups if members]
    return groups
