"""Recognising sentences that were shown before, even with other markup or punctuation."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Iterator

_SENTENCE = re.compile(r".+?(?:[.!?:](?=\s|\*)|。|$)[\s*]*")
# A piece with fewer bytes of letters and digits is a label, which may be repeated without harm.
_MIN_BYTES = 14


class Seen:
    """A set of sentences. It keeps only their checksums, `marks`, so saving it stores no text."""

    def __init__(self, marks: Iterable[int] = ()) -> None:
        self.marks = set(marks)

    def add(self, text: str) -> None:
        self.marks.update(mark for _, mark in _sentences(text) if mark)
        self.marks.add(zlib.crc32(text.encode()))

    def has_whole(self, text: str) -> bool:
        """Whether exactly this text was added. It works for a text too short to be a sentence."""
        return zlib.crc32(text.encode()) in self.marks

    def share(self, text: str) -> float:
        """How much of `text` has been seen, from 0 to 1."""
        sizes = [(len(piece), mark in self.marks) for piece, mark in _sentences(text) if mark]
        return sum(size for size, seen in sizes if seen) / (sum(size for size, _ in sizes) or 1)

    def remove_from(self, text: str) -> str:
        """Replaces each seen sentence with an ellipsis, and drops lines that have nothing new."""
        lines = []
        for line in text.split("\n"):
            pieces = list(_sentences(line))
            marks = {mark for _, mark in pieces if mark}
            if not marks & self.marks:
                lines.append(line)
            elif marks - self.marks:
                kept = "".join("… " if mark in self.marks else piece for piece, mark in pieces)
                lines.append(re.sub("(… )+", "… ", kept).rstrip())
        return "\n".join(lines).strip("\n")


def _sentences(text: str) -> Iterator[tuple[str, int]]:
    """Each sentence with its checksum, which is 0 for a piece too short to be tracked."""
    for line in text.split("\n"):
        for piece in _SENTENCE.findall(line):
            bare = "".join(re.findall(r"[^\W_]+", piece)).casefold().encode()
            yield piece, zlib.crc32(bare) if len(bare) >= _MIN_BYTES else 0
