"""Editing a file's text without rewriting the bytes that the edit does not touch.

`encoding` is the one that the file's change records, if it records one.
"""

from __future__ import annotations

import re

from sayou_core.errors import ConflictError, InvalidInputError
from sayou_core.text.decode import BOM, ENCODINGS, stored_encoding

LINE_ENDING = re.compile(r"(\r\n|\r|\n)")


class ExactText:
    """A file's text, decoded so that encoding it again gives back every byte.

    A byte that is invalid in the encoding is held as a lone surrogate. The encoding may be a wrong
    guess, as when Shift-JIS is read as Windows-1252, so an edit never converts a file to another.
    """

    def __init__(self, data: bytes, encoding: str | None = None) -> None:
        self._encoding = stored_encoding(data, encoding)
        self._errors = "surrogatepass" if "utf-16" in self._encoding else "surrogateescape"
        try:
            text = data.decode(self._encoding, self._errors)
        except UnicodeDecodeError:
            raise InvalidInputError(
                "The file is UTF-16 that ends in half a character, so it was left as it is. "
                "Save it as UTF-8 in an editor, then try again."
            ) from None
        self._bom = BOM if text.startswith(BOM) else ""
        self.text = text.removeprefix(BOM)
        crlf = text.count("\r\n")
        counts = {"\n": text.count("\n") - crlf, "\r\n": crlf, "\r": text.count("\r") - crlf}
        self.line_ending = max(counts, key=lambda ending: counts[ending])

    def with_line_endings(self, text: str) -> str:
        """Give `text` the line ending that this file mostly uses."""
        return text if self.line_ending == "\n" else re.sub(r"\r?\n", self.line_ending, text)

    def encode(self, text: str) -> bytes:
        """Encode the edited text as the file was. Raises InvalidInputError if that cannot be."""
        try:
            return (self._bom + text).encode(self._encoding, self._errors)
        except UnicodeEncodeError as error:
            raise InvalidInputError(
                f"The file is not Unicode. It is read as {ENCODINGS[self._encoding]}, which has no "
                f"{error.object[error.start]!r}, so it was left as it is. "
                "Save it as UTF-8 in an editor, then try again."
            ) from None


def append(data: bytes, addition: str, encoding: str | None = None) -> bytes:
    """Add `addition` at the end, starting on a line of its own."""
    file = ExactText(data, encoding)
    if file.text and not file.text.endswith(("\n", "\r")):
        addition = "\n" + addition
    return file.encode(file.text + file.with_line_endings(addition))


def replace(data: bytes, old: str, new: str, encoding: str | None = None) -> bytes:
    """Replace the passage `old`. Raises ConflictError unless it occurs exactly once."""
    if not old:
        raise InvalidInputError("The passage to replace is empty. Quote it, or append instead.")
    file = ExactText(data, encoding)
    if old not in file.text:
        old = file.with_line_endings(old)
    first = file.text.find(old)
    if first < 0:
        raise ConflictError(
            "The passage to replace is not in the file. Read it again, and quote it."
        )
    if file.text.find(old, first + 1) >= 0:
        raise ConflictError("The passage to replace occurs more than once. Quote more around it.")
    return file.encode(file.text.replace(old, file.with_line_endings(new)))
