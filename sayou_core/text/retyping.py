"""Editing a whole file in a browser's text box.

A text box gives every line the same ending, and cannot hold a BOM, a NUL or an invalid byte. So
what comes back is compared with the file, and only the lines that differ are taken from it.
"""

from __future__ import annotations

from sayou_core.text.decode import decode_stored
from sayou_core.text.diff import compare
from sayou_core.text.edits import LINE_ENDING, ExactText


def for_box(data: bytes, encoding: str | None = None) -> str:
    """The file's text as a text box would send it back unedited, with LF line endings."""
    return LINE_ENDING.sub("\n", decode_stored(data, encoding)).replace("\0", "\ufffd")


def from_box(original: bytes, typed: str, encoding: str | None = None) -> bytes:
    """The file's new bytes. Raises InvalidInputError if its encoding cannot hold `typed`."""
    old = for_box(original, encoding).split("\n")
    new = LINE_ENDING.sub("\n", typed).split("\n")
    if old == new:
        return original
    file = ExactText(original, encoding)
    pieces = LINE_ENDING.split(file.text)
    lines, endings = pieces[::2], [*pieces[1::2], ""]
    out: list[str] = []
    for verb, old_start, old_end, new_start, new_end in compare(old, new):
        for at, typed_line in enumerate(new[new_start:new_end], old_start):
            line = lines[at] if verb == "equal" else typed_line
            ending = (endings[at] if at < old_end else "") or file.line_ending
            if out[-1:] == ["\r"] and not line and ending == "\n":
                ending = "\r"  # an LF straight after a CR would be read as one CRLF
            out += [line, ending]
    return file.encode("".join(out[:-1]))
