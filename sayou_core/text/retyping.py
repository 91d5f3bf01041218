"""Putting what came back from a text box into a file's own encoding and line endings.

A browser gives every line one kind of ending, and knows nothing of a BOM or of damaged bytes.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from sayou_core.text.decode import decode, encoding_of

Opcode = tuple[str, int, int, int, int]
_ENDING = re.compile(r"(\r\n|\r|\n)")
_EXACT_ITEMS = 1000  # past this, very common items are no anchors: matching them is quadratic


def for_box(data: bytes) -> str:
    return _ENDING.sub("\n", decode(data)).replace("\0", "\ufffd")


def from_box(original: bytes, typed: str) -> tuple[bytes, bool]:
    """The new bytes, and whether they had to become UTF-8. Untouched lines keep their bytes."""
    old, new = for_box(original).split("\n"), _ENDING.sub("\n", typed).split("\n")
    if old == new:
        return original, False
    encoding = encoding_of(original)
    errors = "surrogatepass" if encoding.startswith("utf-16") else "surrogateescape"
    whole = original[: len(original) // 2 * 2] if encoding.startswith("utf-16") else original
    exact = whole.decode(encoding, errors)
    mark = "\ufeff" * exact.startswith("\ufeff")
    pieces = _ENDING.split(exact.removeprefix(mark))
    lines, endings = pieces[::2], [*pieces[1::2], ""]
    usual = Counter(pieces[1::2] or ["\n"]).most_common(1)[0][0]
    out: list[str] = []
    for verb, a, a_end, b, b_end in compare(old, new):
        for offset in range(b_end - b):
            line = lines[a + offset] if verb == "equal" else new[b + offset]
            ending = (endings[a + offset] if a + offset < a_end else "") or usual
            # A lone CR and the LF of an empty line after it would read as one ending.
            out += [line, "\r" if out[-1:] == ["\r"] and not line and ending == "\n" else ending]
    text = "".join(out[:-1])
    try:
        data = (mark + text).encode(encoding, errors)
        # Without a BOM the encoding is guessed, and the new bytes may invite another guess.
        if for_box(data) == "\n".join(new) or encoding == "utf-8":
            return data, False
    except UnicodeEncodeError:
        pass
    return re.sub("[\ud800-\udfff]", "\ufffd", mark + text).encode(), True


def compare(old: Sequence[str], new: Sequence[str]) -> list[Opcode]:
    """difflib's opcodes. The common ends are set aside first, so a small edit is quick."""
    most = min(len(old), len(new))
    head = next((n for n in range(most) if old[n] != new[n]), most)
    tail = next((n for n in range(most - head) if old[-1 - n] != new[-1 - n]), most - head)
    old_end, new_end = len(old) - tail, len(new) - tail
    matcher = SequenceMatcher(None, old[head:old_end], new[head:new_end], most > _EXACT_ITEMS)
    middle = [
        (v, a + head, b + head, c + head, d + head) for v, a, b, c, d in matcher.get_opcodes()
    ]
    found = [("equal", 0, head, 0, head), *middle, ("equal", old_end, len(old), new_end, len(new))]
    return [each for each in found if each[1] < each[2] or each[3] < each[4]]
