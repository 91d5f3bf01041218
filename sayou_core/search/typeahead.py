"""For a query that is still being typed: finishing its last word, and marking what it matched."""

from __future__ import annotations

import re
import sqlite3
from collections import Counter
from collections.abc import Iterable
from contextlib import closing

from sayou_core.search.index import Index
from sayou_core.search.schema import TOKENIZER
from sayou_core.text.terms import is_unspaced, terms

Spans = list[tuple[str, bool]]  # a text in pieces, each with whether it is marked

_COMPLETIONS = 3
_SAMPLE = 60
_LONGEST_ENDING = 5  # that the stemmer takes off
_WORD = re.compile(r"[A-Za-z](?:\+\+|#)(?!\w)|\w+")


def completed(index: Index, query: str) -> str:
    """`query` with the usual endings of its last word, if no note has that word as it stands."""
    typed = re.search(r"[^\W_]{2,64}$", query)
    start = "".join(terms(typed[0])[-1:]) if typed else ""
    if not start or is_unspaced(start) or _sample(index, f'"{start}"', 1):
        return query
    # The index holds stems, and `migrati` is longer than the stem of `migration`.
    for length in range(len(start), max(len(start) - _LONGEST_ENDING, 2) - 1, -1):
        seen = _sample(index, f'"{start[:length]}"*', _SAMPLE)
        if endings := Counter(word for word in seen if word.startswith(start)):
            return " ".join([query, *(word for word, _ in endings.most_common(_COMPLETIONS))])
    return query


def _sample(index: Index, expression: str, rows: int) -> list[str]:
    query = "SELECT words FROM terms WHERE terms MATCH ? ORDER BY rowid DESC LIMIT ?"
    return [w for (words,) in index.db.execute(query, (expression, rows)) for w in words.split()]


class Marker:
    """Marks the words of `texts` that the index takes for one of the `wanted` terms."""

    def __init__(self, wanted: Iterable[str], texts: Iterable[str]) -> None:
        wanted = set(wanted)
        self._unspaced = set(filter(is_unspaced, wanted))
        self._terms = _same_stems(wanted, set(terms(" ".join(texts)))) if wanted else set()

    def spans(self, text: str, most: int) -> Spans:
        """About `most` characters of `text`, from a little before its first mark."""
        marked = self._marked(text)
        start = 0
        if marked and len(text) > most and min(marked) > most // 2:
            start = min(min(marked) - most // 4, len(text) - most)
            start = text.find(" ", start, min(marked)) + 1 or start
        end = start + most
        if end < len(text):
            end = max(text.rfind(" ", end - 30, end), 0) or end
        found: Spans = [("… ", False)] if start else []
        for position, letter in enumerate(text[start:end], start):
            if found and found[-1][1] == (position in marked):
                found[-1] = (found[-1][0] + letter, position in marked)
            else:
                found.append((letter, position in marked))
        return found + [(" …", False)] * (end < len(text))

    def _marked(self, text: str) -> set[int]:
        places = [m.span() for t in self._unspaced for m in re.finditer(re.escape(t), text)]
        if self._terms:
            spaced = text if text.isascii() else "".join(" " if is_unspaced(c) else c for c in text)
            words = _WORD.finditer(spaced)
            places += [word.span() for word in words if not self._terms.isdisjoint(terms(word[0]))]
        return {position for place in places for position in range(*place)}


def _same_stems(wanted: set[str], candidates: set[str]) -> set[str]:
    """Asks the index's own stemmer, which only SQLite has."""
    initials = {term[0] for term in wanted}
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE VIRTUAL TABLE t USING fts5 (word, {TOKENIZER})")
        db.executemany("INSERT INTO t VALUES (?)", [(c,) for c in candidates if c[0] in initials])
        anyone = " OR ".join(f'"{term}"' for term in wanted)
        return {word for (word,) in db.execute("SELECT word FROM t WHERE t MATCH ?", (anyone,))}
