"""The three-way merge of a text by lines, and reading the conflict marks that it leaves.

Two copies must merge the same texts to the same bytes, whichever release each runs, so nothing
here may change what `merge` returns.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from sayou_core.text.diff import common_ends, compare

_OPEN, _MIDDLE, _CLOSE = "<<<<<<< sayou: ", "=======", ">>>>>>> sayou: "
# In frontmatter the marks and the second text are written as YAML comments, so that it parses.
_COMMENT = "# "
# A side's text holds no opening mark, so of nested conflicts the innermost one matches. They nest
# when a note is merged again before anybody has resolved its conflict.
_SIDE = rf"(?:(?!(?:{_COMMENT})?{_OPEN}).*\n)*?"
_CONFLICT = re.compile(
    rf"(?m)^(?P<comment>{_COMMENT}|){_OPEN}.*\n(?P<first>{_SIDE})"
    rf"(?P=comment){_MIDDLE}\r?\n(?P<second>{_SIDE})(?P=comment){_CLOSE}.*\n?"
)
# Edits of up to this many lines are compared exactly. Changing it would change some merges.
_EXACT_LINES = 2000
_FIRST, _SECOND = 0, 1


class _Hunk(NamedTuple):
    """One side replaced `base[start:end]` with `lines`."""

    start: int
    end: int
    side: int
    lines: list[str]


class _Region(NamedTuple):
    """Hunks that overlap, and the range of the base that they cover together."""

    start: int
    end: int
    hunks: list[_Hunk]


def merge(
    base: list[str], first: list[str], second: list[str], labels: tuple[str, str]
) -> tuple[list[str], bool]:
    """Apply both sides' edits of `base`. Returns the lines, and whether a conflict was marked."""
    hunks = sorted([*_hunks(base, first, _FIRST), *_hunks(base, second, _SECOND)])
    merged: list[str] = []
    position, has_conflict = 0, False
    for region in _regions(hunks):
        merged += base[position : region.start]
        position = region.end
        a, b = _side_of(base, region, _FIRST), _side_of(base, region, _SECOND)
        prefix, suffix = common_ends(a, b)
        both_insert = region.start == region.end
        if len(region.hunks) == 1:
            merged += region.hunks[0].lines
        elif a == b or (both_insert and prefix + suffix == min(len(a), len(b))):
            # Both sides made the same edit, or one inserted all that the other did, and more.
            merged += a if len(a) > len(b) else b
        elif both_insert and base and not _ends_in_frontmatter(merged):
            # Two insertions at one place are both kept. That would be wrong for two unrelated
            # notes, which have no base, and in frontmatter, where both may set the same key.
            merged += a + b
        else:
            merged += a[:prefix]
            only_a, only_b = a[prefix : len(a) - suffix], b[prefix : len(b) - suffix]
            merged += _marked(only_a, only_b, labels, merged)
            merged += a[len(a) - suffix :]
            has_conflict = True
    return merged + base[position:], has_conflict


def has_marks(text: str) -> bool:
    return _OPEN in text and _CONFLICT.search(text) is not None


def choose(text: str, *, first: bool, second: bool) -> str:
    """Replace each marked conflict in `text` with its first side, its second, or both."""

    def chosen(conflict: re.Match[str]) -> str:
        kept = conflict["first"] if first else ""
        if second:
            kept += re.sub(f"(?m)^{conflict['comment']}", "", conflict["second"])
        return kept

    while has_marks(text):
        text = _CONFLICT.sub(chosen, text)
    return text


def _marked(a: list[str], b: list[str], labels: tuple[str, str], above: list[str]) -> list[str]:
    """Both sides between conflict marks. `above` is the merged text that precedes them."""
    first_label, second_label = labels
    in_frontmatter = _ends_in_frontmatter(above) and "---" not in a + b
    comment = _COMMENT if in_frontmatter else ""
    second_half = (_MIDDLE, *b, _CLOSE + second_label)
    return [comment + _OPEN + first_label, *a, *(comment + line for line in second_half)]


def _ends_in_frontmatter(lines: list[str]) -> bool:
    return lines[:1] == ["---"] and "---" not in lines[1:]


def _hunks(base: list[str], edited: list[str], side: int) -> list[_Hunk]:
    return [
        _Hunk(edit.old_start, edit.old_end, side, edited[edit.new_start : edit.new_end])
        for edit in compare(base, edited, exact_up_to=_EXACT_LINES)
        if edit.verb != "equal"
    ]


def _regions(sorted_hunks: list[_Hunk]) -> list[_Region]:
    """Group the hunks that share a line of the base, or that insert at the same place."""
    regions: list[_Region] = []
    for hunk in sorted_hunks:
        last = regions[-1] if regions else None
        if last and (hunk.start < last.end or last.start == last.end == hunk.end):
            regions[-1] = _Region(last.start, max(last.end, hunk.end), [*last.hunks, hunk])
        else:
            regions.append(_Region(hunk.start, hunk.end, [hunk]))
    return regions


def _side_of(base: list[str], region: _Region, side: int) -> list[str]:
    """The region's lines as one side has them."""
    lines, position = [], region.start
    for hunk in region.hunks:
        if hunk.side == side:
            lines += base[position : hunk.start] + hunk.lines
            position = hunk.end
    return lines + base[position : region.end]
