"""Two texts as rows to show together, with the words that differ marked."""

from __future__ import annotations

import re
from itertools import zip_longest
from typing import NamedTuple

from sayou_core.search.typeahead import Spans
from sayou_core.text.decode import split_lines
from sayou_core.text.diff import compare

MAX_LINES = 1000
_CONTEXT = 3
_MAX_WORDS = 400  # in a line whose words are compared
_MAX_COMPARED = 100  # such lines


class Line(NamedTuple):
    number: int
    spans: Spans


class Block(NamedTuple):
    kind: str  # same, changed or skipped
    old: list[Line]
    new: list[Line]
    skipped: int = 0

    @property
    def pairs(self) -> list[tuple[Line | None, Line | None]]:
        return list(zip_longest(self.old, self.new))


class Diff(NamedTuple):
    blocks: list[Block]  # none if the lines are the same
    added: int
    removed: int
    is_cut: bool


def between(old_text: str, new_text: str) -> Diff:
    old, new = split_lines(old_text), split_lines(new_text)
    steps = compare(old, new) if old != new else []
    changed = [step for step in steps if step[0] != "equal"]
    added, removed = sum(s[4] - s[3] for s in changed), sum(s[2] - s[1] for s in changed)
    blocks: list[Block] = []
    room, comparisons = MAX_LINES, _MAX_COMPARED

    def block(kind: str, a: int, a_end: int, b: int, b_end: int) -> Block:
        return Block(
            kind, _lines(old, a, min(a_end, a + room)), _lines(new, b, min(b_end, b + room))
        )

    for position, (verb, a, a_end, b, b_end) in enumerate(steps):
        if room <= 0:
            return Diff(blocks, added, removed, is_cut=True)
        if verb != "equal":
            blocks.append(found := block("changed", a, a_end, b, b_end))
            for n in range(min(len(found.old), len(found.new), comparisons)):
                found.old[n], found.new[n] = _by_words(found.old[n], found.new[n])
                comparisons -= 1
            room -= max(a_end - a, b_end - b)
            continue
        before, after = _CONTEXT * (position > 0), _CONTEXT * (position < len(steps) - 1)
        if (skipped := a_end - a - before - after) < 2:
            blocks.append(block("same", a, a_end, b, b_end))
        else:
            blocks.append(block("same", a, a + before, b, b + before))
            blocks.append(Block("skipped", [], [], skipped))
            blocks.append(block("same", a_end - after, a_end, b_end - after, b_end))
    return Diff(blocks, added, removed, is_cut=room < 0)


def _lines(lines: list[str], start: int, end: int) -> list[Line]:
    return [Line(n + 1, [(lines[n], False)]) for n in range(start, end)]


def _by_words(old: Line, new: Line) -> tuple[Line, Line]:
    a, b = (re.findall(r"\s*(?:\w+|\S)|\s+", line.spans[0][0]) for line in (old, new))
    if max(len(a), len(b)) > _MAX_WORDS:
        return old, new
    steps = compare(a, b)
    # Lines with little in common read better unmarked.
    if sum(s[2] - s[1] for s in steps if s[0] == "equal") * 2 < min(len(a), len(b)):
        return old, new
    return (
        Line(old.number, [span for s in steps for span in _spans(s[0], a[s[1] : s[2]])]),
        Line(new.number, [span for s in steps for span in _spans(s[0], b[s[3] : s[4]])]),
    )


def _spans(verb: str, words: list[str]) -> Spans:
    text = "".join(words)
    marked = "" if verb == "equal" else text.lstrip() or text
    spans = [(text.removesuffix(marked), False), (marked, True)]
    return [span for span in spans if span[0]]
