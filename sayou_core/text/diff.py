"""Where two lists of lines or words differ."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import SequenceMatcher

Opcode = tuple[str, int, int, int, int]
_EXACT_ITEMS = 1000  # past this, very common items are no anchors: matching them is quadratic


def compare(old: Sequence[str], new: Sequence[str]) -> list[Opcode]:
    """difflib's opcodes. The common ends are set aside first, so a small edit is quick."""
    (head, tail), most = common_ends(old, new), min(len(old), len(new))
    old_end, new_end = len(old) - tail, len(new) - tail
    matcher = SequenceMatcher(None, old[head:old_end], new[head:new_end], most > _EXACT_ITEMS)
    middle = [
        (v, a + head, b + head, c + head, d + head) for v, a, b, c, d in matcher.get_opcodes()
    ]
    found = [("equal", 0, head, 0, head), *middle, ("equal", old_end, len(old), new_end, len(new))]
    return [each for each in found if each[1] < each[2] or each[3] < each[4]]


def common_ends(a: Sequence[str], b: Sequence[str]) -> tuple[int, int]:
    """How many items both start with, and how many of the others both end with."""
    most = min(len(a), len(b))
    before = next((n for n in range(most) if a[n] != b[n]), most)
    after = next((n for n in range(most - before) if a[-1 - n] != b[-1 - n]), most - before)
    return before, after
