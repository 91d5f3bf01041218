"""From what was typed to the rows that match each of its words."""

from __future__ import annotations

import json
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from sayou_core.search import tag_graph
from sayou_core.search.index import Index
from sayou_core.search.schema import SLOTS
from sayou_core.text import vocabulary
from sayou_core.text.terms import is_unspaced, terms

MAX_TERMS = 32
_FEW_TERMS, _MAX_LOOKUPS = 12, 120
_COMMON_WORD = 0.8  # weight of an everyday word, next to a telling one
_CORRECTED, _EXPANDED = 0.8, 0.7
_TYPO_LENGTHS = range(6, 21)  # a shorter word is one letter away from too many others
_MAX_TYPOS = 2  # more unknown words than this are a new subject, not slips
_MAX_EXPANSIONS, _MAX_EXPANDED_ROWS = 8, 500
_MAX_COMPOUNDS = 12
_PARTICLES = frozenset(["down", "in", "off", "on", "out", "over", "up"])

MONTHS = (
    "january february march april may june july august september october november december".split()
)
_OF_TIME = {"yesterday", "last", "ago", "maymonth", *MONTHS, *(name[:3] for name in MONTHS)}


class Match(NamedTuple):
    root: str  # of the word in the query
    rows: list[int]
    weight: float
    is_exact: bool = True  # False where a related tag stands in for the word


class Query:
    def __init__(
        self, index: Index, text: str, row_count: int, max_rows: int, least_relation: float
    ) -> None:
        self._index = index
        found = terms(text)
        wanted = _wanted(found)
        roots = [vocabulary.root(t) for t in found[:_MAX_LOOKUPS] if not vocabulary.is_stop(t)]
        self.neighbours = list(dict.fromkeys(pairwise(roots)))
        self.may_name_a_day = any(t in _OF_TIME or (len(t) == 4 and t.isdigit()) for t in found)
        spellings = {root: _phrase(term) for root, term in wanted.items()}
        for root, compound in self._compounds(found):
            if root in spellings:
                spellings[root] += f" OR {compound}"
        # Counting first costs half as much again as reading. It pays if some terms go unread.
        is_small = row_count <= 2 * max_rows and len(spellings) <= _FEW_TERMS
        read = {each: self._rows(each, None) for each in spellings.values() if is_small}
        self.frequency = {
            root: min(len(read[each]), max_rows) if is_small else self._count(each, max_rows)
            for root, each in spellings.items()
        }
        self.corrections = self._correct(wanted, max_rows)
        self.matches: list[Match] = []
        # The rarest terms first, until their matches would take too long to read.
        present = sorted(filter(self.frequency.get, wanted), key=self.frequency.__getitem__)
        room = max_rows
        for root in present[:MAX_TERMS]:
            if (room := room - self.frequency[root]) < 0 and self.matches:
                break
            term = wanted[root]
            weight = _COMMON_WORD if vocabulary.is_common(term) else 1.0
            if term in self.corrections:
                spellings[root], weight = _phrase(self.corrections[term]), _CORRECTED
            most = max_rows if self.frequency[root] >= max_rows else None
            rows = read.get(spellings[root], [])[-max_rows:] or self._rows(spellings[root], most)
            self.matches.append(Match(root, rows, weight))
        self.matches += self._expand(text, least_relation)

    def _count(self, expression: str, most: int) -> int:
        query = "SELECT count(*) FROM (SELECT 1 FROM terms WHERE terms MATCH ? LIMIT ?)"
        return int(self._index.db.execute(query, (expression, most)).fetchone()[0])

    def _compounds(self, found: list[str]) -> list[tuple[str, str]]:
        """Where the notes write two of the words as one (`work tree`, `log in`): both count."""
        pairs = [
            (first, second)
            for first, second in pairwise(found[:_MAX_COMPOUNDS])
            if _is_plain(first) and (_is_plain(second) or second in _PARTICLES)
        ]
        return [
            (vocabulary.root(word), compound)
            for pair in pairs
            if self._count(compound := _phrase("".join(pair)), 1)
            for word in pair
        ]

    def _rows(self, expression: str, most: int | None) -> list[int]:
        """With `most`, the newest of them, which is a third slower."""
        query = "SELECT rowid FROM terms WHERE terms MATCH ?"
        query += f" ORDER BY rowid DESC LIMIT {most}" if most else ""
        # One text to parse is several times faster than a Python tuple for each match.
        found = self._index.db.execute(
            f"SELECT json_group_array(rowid) FROM ({query})", (expression,)
        )
        rows: list[int] = json.loads(found.fetchone()[0])
        return rows

    def _correct(self, wanted: dict[str, str], max_rows: int) -> dict[str, str]:
        """For a word that no note has, the rare one that is a single slip away."""
        unknown = {
            root: term
            for root, term in wanted.items()
            if not self.frequency[root] and len(term) in _TYPO_LENGTHS and term.isascii()
            if term.isalpha() and vocabulary.is_telling(term)
        }
        corrections = {}
        for root, term in unknown.items() if len(unknown) <= _MAX_TYPOS else ():
            variants = _one_slip_from(term)
            samples = self._index.db.execute(
                "SELECT words FROM terms WHERE terms MATCH ? LIMIT 30",
                (" OR ".join(map(_phrase, variants)),),
            )
            seen = Counter(w for (words,) in samples for w in words.split() if w in variants)
            if likely := [word for word, _ in seen.most_common() if vocabulary.is_telling(word)]:
                corrections[term] = likely[0]
                self.frequency[root] = self._count(_phrase(likely[0]), max_rows)
        return corrections

    def _expand(self, text: str, least: float) -> list[Match]:
        """Each related tag, as a stand-in for the query's word in the rows that lack that."""
        exact = {match.root: match.rows for match in self.matches}
        found = []
        for tag in tag_graph.named_in(self._index, text)[:_MAX_EXPANSIONS]:
            root = vocabulary.root((terms(tag) or [tag])[0])
            taken = set(exact.get(root, ()))
            for related in tag_graph.expand(
                self._index, [tag], min_score=least, limit=_MAX_EXPANSIONS
            ):
                if related.is_explicit and (words := terms(related.tag)):
                    rows = self._rows(" AND ".join(map(_phrase, words)), _MAX_EXPANDED_ROWS)
                else:  # being used together says nothing about the word in running text
                    notes = tag_graph.notes_with(self._index, related.tag, _MAX_EXPANDED_ROWS)
                    rows = [note * SLOTS for note in notes]
                if rows := [row for row in rows if row not in taken]:
                    found.append(Match(root, rows, _EXPANDED * related.score, is_exact=False))
                    taken.update(rows)
        return found


def _wanted(found: list[str]) -> dict[str, str]:
    """One term for each root. Stop words count only in a query that has nothing else."""
    found = list(dict.fromkeys(found))
    found = [term for term in found if not vocabulary.is_stop(term)] or found
    if len(found) > _MAX_LOOKUPS:
        found = [term for term in found if not vocabulary.is_common(term)]
        found = found[: _MAX_LOOKUPS // 2] + found[-_MAX_LOOKUPS // 2 :]
    return {vocabulary.root(term): term for term in reversed(found)}


def _is_plain(term: str) -> bool:
    return len(term) > 2 and term.isascii() and term.isalpha() and not vocabulary.is_stop(term)


def _one_slip_from(word: str) -> set[str]:
    """A letter swapped, dropped, added or wrong. Hardly anyone slips on the first."""
    variants = set()
    for head, tail in ((word[:n], word[n:]) for n in range(1, len(word) + 1)):
        variants |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        for letter in "abcdefghijklmnopqrstuvwxyz":
            variants |= {head + letter + tail, head + letter + tail[1:]}
    return variants - {word}


def _phrase(term: str) -> str:
    """A term has no quote in it, so this is never FTS5 syntax. One CJK character is a prefix."""
    return f'"{term}"*' if len(term) == 1 and is_unspaced(term) else f'"{term}"'
