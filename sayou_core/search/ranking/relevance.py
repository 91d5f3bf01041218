"""Whether a passage bears on a prompt enough to be offered unasked.

A rank only says which passage is best, and some passage always is. This asks instead how much of
what the prompt is about the passage covers, which means the same in 3 notes as in 30,000.
"""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

from sayou_core.search.catalog import Scope
from sayou_core.search.ranking.first_pass import idf
from sayou_core.search.ranking.rank import Hit, NoteHit, Ranking
from sayou_core.search.schema import SLOTS
from sayou_core.text import vocabulary
from sayou_core.text.decode import split_lines
from sayou_core.text.terms import words

_EDGE_LINES = 4  # in a long paste, the person's own words are at its ends
_SAMPLED_LINES = 20
_MAX_CHARS = 1200
_WIDE_STOPS = str.maketrans("。？！，", "\n" * 4)
_COMMON = 0.25
_NEARBY = 0.7  # credit for a word that is in the title or the next passage
_ELSEWHERE = 0.35  # and for one that is somewhere else in the note
_ENOUGH, _ENOUGH_ALONE = 0.5, 0.62
_ENOUGH_NAMED = 0.33  # where the word is a rare name, or is what a saved note is called
_PLENTY = 3.5  # this many telling words in one passage is no accident, however long the prompt
_SAVED_NOTES, _SESSIONS = 10, 4  # that are judged
_NEAR_BEST = 0.6


class Word(NamedTuple):
    root: str
    parts: tuple[str, ...]  # an identifier also matches by its parts
    is_telling: bool
    is_name: bool


def focus(prompt: str) -> str:
    """The part of a prompt to search for."""
    lines = [line for line in split_lines(prompt) if line.strip()]
    if len(lines) > 2 * _EDGE_LINES:
        edges = _ends(lines, _EDGE_LINES)
        # Code and stack frames are indented, and a log's lines differ only in their numbers.
        shapes = [re.sub(r"\d+", "", line) for line in _ends(lines, _SAMPLED_LINES)]
        prose = [line for line in edges if not line.startswith((" ", "\t", "```"))]
        lines = [line for line in prose if shapes.count(re.sub(r"\d+", "", line)) < 3] or edges
    text = "\n".join(lines)
    half = _MAX_CHARS // 2
    return text if len(text) <= _MAX_CHARS else f"{text[:half]}\n{text[-half:]}"


def _ends(lines: list[str], count: int) -> list[str]:
    return lines[:count] + lines[count:][-count:]


def topics(text: str) -> list[list[Word]]:
    """The words of the whole text, and of each clause that can stand as a topic alone."""
    whole = _words(text)
    sentences = map(_words, re.split(r"(?<=[.?!,;])\s+|\n", text.translate(_WIDE_STOPS)))
    found = [part for part in sentences if part != whole and _telling(part) >= 2]
    return [whole, *found] if _telling(whole) else []


def select(ranking: Ranking, scope: Scope, about: list[list[Word]]) -> list[Hit]:
    """The passages that bear on one of the topics, best first.

    Saved notes are judged apart from sessions, where the same question asked before would always
    match better than its answer does.
    """
    saved = _bearing(ranking, ranking.best(scope.where("NOT n.is_session"), _SAVED_NOTES), about)
    told = _bearing(ranking, ranking.best(scope.where("n.is_session = 1"), _SESSIONS), about)
    return saved[:1] + sorted(saved[1:] + told, key=lambda hit: -hit.score)


def _bearing(ranking: Ranking, notes: list[NoteHit], about: list[list[Word]]) -> list[Hit]:
    hits, weights = [], {word: _weight(ranking, word) for topic in about for word in topic}
    for note in notes:
        judge = _Judge(ranking, note, weights)
        hits += [hit for hit in note.passages[:20] if any(judge.covers(hit, t) for t in about)]
    hits.sort(key=lambda hit: -hit.score)
    return [hit for hit in hits if hit.score >= _NEAR_BEST * hits[0].score]


class _Judge:
    def __init__(self, ranking: Ranking, note: NoteHit, weights: dict[Word, float]) -> None:
        self._weights = weights
        self._title = ranking.roots_in(note.note.id * SLOTS)
        title = [] if note.note.is_session else _words(note.note.title)
        self._called = {word.root for word in title if word.is_telling}
        self._phrases = _phrases(title)
        self._by_position = {hit.position: hit.roots for hit in note.passages}
        self._anywhere = frozenset().union(*self._by_position.values())

    def covers(self, hit: Hit, topic: list[Word]) -> bool:
        here = hit.roots | self._title if hit.position < 2 else hit.roots
        near = self._title.union(*(self._by_position.get(hit.position + n, ()) for n in (-1, 1)))

        def credit(root: str) -> float:
            if root in here:
                return 1.0
            return _NEARBY if root in near else _ELSEWHERE * (root in self._anywhere)

        covered = total = found = 0.0
        is_anchored = False
        is_named = bool(self._called) and self._called <= {word.root for word in topic}
        is_named |= bool(self._phrases and self._phrases & _phrases(topic))
        for word in topic:
            by_parts = sum(map(credit, word.parts)) / len(word.parts) if word.parts else 0.0
            share, weight = max(credit(word.root), by_parts), self._weights[word]
            covered += weight * share
            total += weight
            found += word.is_telling and share >= _NEARBY
            is_anchored |= word.is_telling and share == 1
            is_named |= word.is_name and share == weight == 1
        needed = _ENOUGH_NAMED if is_named else _ENOUGH if found > 1 else _ENOUGH_ALONE
        return is_anchored and (covered >= needed * total or covered >= _PLENTY)


def _weight(ranking: Ranking, word: Word) -> float:
    """A word that much of the store has is no more telling than an everyday one."""
    if ranking.is_unread(word.root):
        return 0.0
    if not word.is_telling:
        return _COMMON
    rows = max(ranking.row_count, 200)  # a small store proves no word common
    frequency = max(ranking.query.frequency.get(word.root, 0), 1)
    return max(_COMMON, min(1.0, idf(frequency, rows) / 4))


def _words(text: str) -> list[Word]:
    found = {}
    capitalised = " ".join(re.findall(r"(?<=[a-z,] )[A-Z][A-Za-z]*[a-z]\w*", text))
    names = {whole for whole, *_ in words(capitalised)}
    for whole, *parts in words(text):
        if not vocabulary.is_stop(whole):
            roots = tuple(vocabulary.root(part) for part in parts if not vocabulary.is_stop(part))
            word = Word(
                vocabulary.root(whole), roots, not vocabulary.is_common(whole), whole in names
            )
            found[word.root] = word
    return list(found.values())


def _phrases(topic: list[Word]) -> set[tuple[str, str]]:
    """Two words in a row, like "job queue", can name a subject as neither does alone."""
    return {(a.root, b.root) for a, b in pairwise(topic) if a.is_telling or b.is_telling}


def _telling(topic: list[Word]) -> int:
    return sum(word.is_telling for word in topic)
