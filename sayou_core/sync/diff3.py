"""Merging two edits of one text by lines, and reading the marks that an overlap leaves."""

from __future__ import annotations

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from sayou_core.text.diff import common_ends

_OPEN, _MIDDLE, _CLOSE = "<<<<<<< sayou: ", "=======", ">>>>>>> sayou: "
_QUOTE = "# "  # in frontmatter the marks and the second text are comments, so that it still parses
# The innermost block, if a conflict was merged into another before anybody resolved it.
_BODY = rf"(?:(?!(?:{_QUOTE})?{_OPEN}).*\n)*?"
_BLOCK = re.compile(
    rf"(?m)^({_QUOTE}|){_OPEN}.*\n({_BODY})\1{_MIDDLE}\r?\n({_BODY})\1{_CLOSE}.*\n?"
)
_EXACT_LINES = 2000  # past this, very common lines are no anchors: matching them is quadratic


class _Hunk(NamedTuple):
    start: int
    end: int
    side: int
    lines: list[str]


def merge(
    base: list[str], first: list[str], second: list[str], labels: tuple[str, str]
) -> tuple[list[str], bool]:
    """The merged lines, and whether any overlap was marked."""
    hunks = sorted([*_hunks(base, first, 0), *_hunks(base, second, 1)])
    out: list[str] = []
    position, has_conflict = 0, False
    for start, end, group in _overlapping(hunks):
        out += base[position:start]
        position = end
        a, b = (_applied(base, start, end, [h for h in group if h.side == s]) for s in (0, 1))
        in_frontmatter = out[:1] == ["---"] and "---" not in out[1:]
        before, after = common_ends(a, b)
        if len(group) == 1:
            out += group[0].lines
        elif a == b or (start == end and before + after == min(len(a), len(b))):
            out += a if len(a) > len(b) else b
        elif start == end and base and not in_frontmatter:
            out += a + b  # two additions at one place replace nothing
        else:
            out += a[:before]
            rest = a[len(a) - after :]
            out += _marked(a[before : len(a) - after], b[before : len(b) - after], labels, out)
            out += rest
            has_conflict = True
    return out + base[position:], has_conflict


def has_marks(text: str) -> bool:
    return _OPEN in text and _BLOCK.search(text) is not None


def choose(text: str, *, first: bool, second: bool) -> str:
    """`text` with each marked overlap replaced by the wanted sides."""

    def chosen(block: re.Match[str]) -> str:
        unquoted = re.sub(f"(?m)^{block[1]}", "", block[3])
        return block[2] * first + unquoted * second

    while has_marks(text):
        text = _BLOCK.sub(chosen, text)
    return text


def _marked(a: list[str], b: list[str], labels: tuple[str, str], above: list[str]) -> list[str]:
    quote = _QUOTE * (above[:1] == ["---"] and "---" not in above[1:] + a + b)
    rest = (_MIDDLE, *b, _CLOSE + labels[1])
    return [quote + _OPEN + labels[0], *a, *(quote + line for line in rest)]


def _hunks(base: list[str], edited: list[str], side: int) -> list[_Hunk]:
    before, after = common_ends(base, edited)
    old, new = base[before : len(base) - after], edited[before : len(edited) - after]
    matcher = SequenceMatcher(None, old, new, autojunk=len(new) > _EXACT_LINES)
    return [
        _Hunk(before + start, before + end, side, new[a:b])
        for verb, start, end, a, b in matcher.get_opcodes()
        if verb != "equal"
    ]


def _overlapping(hunks: list[_Hunk]) -> list[tuple[int, int, list[_Hunk]]]:
    groups: list[tuple[int, int, list[_Hunk]]] = []
    for hunk in hunks:
        start, end, group = groups[-1] if groups else (-1, -1, [])
        if hunk.start < end or start == end == hunk.end:
            groups[-1] = (start, max(end, hunk.end), [*group, hunk])
        else:
            groups.append((hunk.start, hunk.end, [hunk]))
    return groups


def _applied(base: list[str], start: int, end: int, hunks: list[_Hunk]) -> list[str]:
    lines = []
    for hunk in hunks:
        lines += base[start : hunk.start] + hunk.lines
        start = hunk.end
    return lines + base[start:end]
