"""Search as you type: completing a query's last word, and highlighting the words it matched."""

from __future__ import annotations

import re
import sqlite3
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from itertools import groupby

from sayou_core.search.index import Index
from sayou_core.search.schema import TOKENIZER
from sayou_core.text.terms import is_unspaced, terms

# This is a text cut into pieces, each paired with whether it is highlighted.
Spans = list[tuple[str, bool]]

_COMPLETIONS = 3
_SAMPLE = 60
_LONGEST_ENDING = 5  # The stemmer is taken to strip at most this many letters from a word.
_WORD = re.compile(r"[A-Za-z](?:\+\+|#)(?!\w)|\w+")


def completed(index: Index, query: str) -> str:
    """Adds the commonest completions of the last word to `query`, if no note has that word."""
    typed = re.search(r"[^\W_]{2,64}$", query)
    start = "".join(terms(typed[0])[-1:]) if typed else ""
    if not start or is_unspaced(start) or _sample(index, f'"{start}"', 1):
        return query
    # The index holds stems, and what was typed ("migrati") may be longer than the stem ("migrat"),
    # so ever shorter prefixes are tried.
    for length in range(len(start), max(len(start) - _LONGEST_ENDING, 2) - 1, -1):
        seen = _sample(index, f'"{start[:length]}"*', _SAMPLE)
        if endings := Counter(word for word in seen if word.startswith(start)):
            return " ".join([query, *(word for word, _ in endings.most_common(_COMPLETIONS))])
    return query


def _sample(index: Index, expression: str, rows: int) -> list[str]:
    query = "SELECT words FROM terms WHERE terms MATCH ? ORDER BY rowid DESC LIMIT ?"
    return [w for (words,) in index.db.execute(query, (expression, rows)) for w in words.split()]


class Marker:
    """Highlights the words of `texts` that have the same stem as one of the `wanted` terms."""

    def __init__(self, wanted: Iterable[str], texts: Iterable[str]) -> None:
        wanted = set(wanted)
        self._unspaced = set(filter(is_unspaced, wanted))
        self._terms = _same_stems(wanted, set(terms(" ".join(texts)))) if wanted else set()

    def spans(self, text: str, most: int) -> Spans:
        """About `most` characters of `text`, starting a little before its first highlight."""
        marked = self._marked(text)
        start = 0
        if marked and len(text) > most and min(marked) > most // 2:
            start = min(min(marked) - most // 4, len(text) - most)
            start = text.find(" ", start, min(marked)) + 1 or start
        end = start + most
        if end < len(text):
            end = max(text.rfind(" ", end - 30, end), 0) or end
        found: Spans = []
        for is_marked, positions in groupby(range(start, min(end, len(text))), marked.__contains__):
            found.append(("".join(text[position] for position in positions), is_marked))
        if start:
            found.insert(0, ("… ", False))
        if end < len(text):
            found.append((" …", False))
        return found

    def _marked(self, text: str) -> set[int]:
        ranges = [m.span() for t in self._unspaced for m in re.finditer(re.escape(t), text)]
        if self._terms:
            spaced = text if text.isascii() else "".join(" " if is_unspaced(c) else c for c in text)
            words = _WORD.finditer(spaced)
            ranges += [word.span() for word in words if not self._terms.isdisjoint(terms(word[0]))]
        return {position for start, end in ranges for position in range(start, end)}


def _same_stems(wanted: set[str], candidates: set[str]) -> set[str]:
    """The candidates that share a stem with a wanted term.

    Python cannot call the index's stemmer directly, so this asks a temporary FTS5 table.
    """
    initials = {term[0] for term in wanted}
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE VIRTUAL TABLE t USING fts5 (word, {TOKENIZER})")
        db.executemany("INSERT INTO t VALUES (?)", [(c,) for c in candidates if c[0] in initials])
        anyone = " OR ".join(f'"{term}"' for term in wanted)
        return {word for (word,) in db.execute("SELECT word FROM t WHERE t MATCH ?", (anyone,))}
