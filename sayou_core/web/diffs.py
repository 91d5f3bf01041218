"""Two texts as the rows of a side-by-side diff, with the words that differ marked."""

from __future__ import annotations

import re
from itertools import zip_longest
from typing import NamedTuple

from sayou_core.search.typeahead import Spans
from sayou_core.text.decode import split_lines
from sayou_core.text.diff import CONTEXT_LINES, Opcode, compare

MAX_LINES = 1000  # The diff is cut off after this many changed rows.
# Comparing words is slow, so it is done only for this many pairs of lines, of at most this length.
_MAX_COMPARED_LINES = 100
_MAX_WORDS_IN_LINE = 400


class Line(NamedTuple):
    number: int
    spans: Spans

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.spans)


class Block(NamedTuple):
    kind: str  # "same", "changed" or "skipped"
    old: list[Line]
    new: list[Line]
    skipped: int = 0  # How many unchanged lines a "skipped" block hides.

    @property
    def pairs(self) -> list[tuple[Line | None, Line | None]]:
        return list(zip_longest(self.old, self.new))


class Diff(NamedTuple):
    blocks: list[Block]  # This is empty if the texts have the same lines.
    added: int
    removed: int
    is_cut: bool


def between(old_text: str, new_text: str) -> Diff:
    old, new = split_lines(old_text), split_lines(new_text)
    opcodes = compare(old, new) if old != new else []
    edits = [opcode for opcode in opcodes if opcode.verb != "equal"]
    added = sum(edit.new_length for edit in edits)
    removed = sum(edit.old_length for edit in edits)
    blocks: list[Block] = []
    rows_left, comparisons_left = MAX_LINES, _MAX_COMPARED_LINES

    def block(kind: str, part: Opcode) -> Block:
        old_lines = _lines(old, part.old_start, min(part.old_end, part.old_start + rows_left))
        new_lines = _lines(new, part.new_start, min(part.new_end, part.new_start + rows_left))
        return Block(kind, old_lines, new_lines)

    for position, opcode in enumerate(opcodes):
        if rows_left <= 0:
            return Diff(blocks, added, removed, is_cut=True)
        if opcode.verb != "equal":
            blocks.append(changed := block("changed", opcode))
            for n in range(min(len(changed.old), len(changed.new), comparisons_left)):
                changed.old[n], changed.new[n] = _mark_words(changed.old[n], changed.new[n])
                comparisons_left -= 1
            rows_left -= max(opcode.old_length, opcode.new_length)
            continue
        # Of a run of unchanged lines, only those next to an edit are shown.
        leading = CONTEXT_LINES if position > 0 else 0
        trailing = CONTEXT_LINES if position < len(opcodes) - 1 else 0
        if (skipped := opcode.old_length - leading - trailing) < 2:
            blocks.append(block("same", opcode))
        else:
            blocks.append(block("same", _part(opcode, 0, leading)))
            blocks.append(Block("skipped", [], [], skipped))
            blocks.append(block("same", _part(opcode, leading + skipped, trailing)))
    return Diff(blocks, added, removed, is_cut=rows_left < 0)


def _part(equal: Opcode, offset: int, length: int) -> Opcode:
    old_start, new_start = equal.old_start + offset, equal.new_start + offset
    return Opcode("equal", old_start, old_start + length, new_start, new_start + length)


def _lines(lines: list[str], start: int, end: int) -> list[Line]:
    return [Line(n + 1, [(lines[n], False)]) for n in range(start, end)]


def _mark_words(old: Line, new: Line) -> tuple[Line, Line]:
    old_words, new_words = (re.findall(r"\s*(?:\w+|\S)|\s+", line.text) for line in (old, new))
    if max(len(old_words), len(new_words)) > _MAX_WORDS_IN_LINE:
        return old, new
    opcodes = compare(old_words, new_words)
    # Lines that share less than half of their words are easier to read without marks.
    shared = sum(opcode.old_length for opcode in opcodes if opcode.verb == "equal")
    if shared * 2 < min(len(old_words), len(new_words)):
        return old, new
    old_spans: Spans = []
    new_spans: Spans = []
    for opcode in opcodes:
        old_spans += _spans(opcode.verb, old_words[opcode.old_start : opcode.old_end])
        new_spans += _spans(opcode.verb, new_words[opcode.new_start : opcode.new_end])
    return Line(old.number, old_spans), Line(new.number, new_spans)


def _spans(verb: str, words: list[str]) -> Spans:
    """The space before changed words is left unmarked, unless only space has changed."""
    text = "".join(words)
    marked = "" if verb == "equal" else text.lstrip() or text
    spans = [(text.removesuffix(marked), False), (marked, True)]
    return [(part, is_marked) for part, is_marked in spans if part]
