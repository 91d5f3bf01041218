"""Putting what came back from a text box into a file's own encoding and line endings.

A browser gives every line one kind of ending, and knows nothing of a BOM or of damaged bytes.
"""

from __future__ import annotations

import re
from collections import Counter

from sayou_core.text.decode import decode, encoding_of
from sayou_core.text.diff import compare

_ENDING = re.compile(r"(\r\n|\r|\n)")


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
