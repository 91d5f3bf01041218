"""Appending to a file's bytes and replacing a passage, in the file's own encoding and newlines."""

from __future__ import annotations

import codecs
import re

from sayou_core.errors import ConflictError, InvalidInputError
from sayou_core.text.decode import decode, encoding_of


def append(data: bytes, addition: str) -> bytes:
    """`addition` starts on a line of its own."""
    text = _exact_text(data)
    separator = "" if not text or text.endswith(("\n", "\r")) else "\n"
    return _like(data, text + _with_newlines_of(text, separator + addition))


def replace(data: bytes, old: str, new: str) -> bytes:
    if not old:
        raise InvalidInputError("The passage to replace is empty. Quote it, or append instead.")
    text = _exact_text(data)
    if old not in text:
        old = _with_newlines_of(text, old)
    first = text.find(old)
    if first < 0:
        raise ConflictError(
            "The passage to replace is not in the file. Read it again, and quote it."
        )
    if text.find(old, first + 1) >= 0:
        raise ConflictError("The passage to replace occurs more than once. Quote more around it.")
    return _like(data, text.replace(old, _with_newlines_of(text, new)))


def _with_newlines_of(text: str, addition: str) -> str:
    is_crlf = text.count("\r\n") * 2 > text.count("\n")
    return re.sub(r"\r?\n", "\r\n", addition) if is_crlf else addition


def _exact_text(data: bytes) -> str:
    """Damaged bytes are carried through, so an edit changes nothing but its own part."""
    encoding = encoding_of(data)
    if encoding.startswith("utf-16"):
        return decode(data)
    return data.removeprefix(codecs.BOM_UTF8).decode(encoding, "surrogateescape")


def _like(original: bytes, text: str) -> bytes:
    encoding = encoding_of(original)
    has_mark = original.startswith("\ufeff".encode(encoding, "ignore") or codecs.BOM_UTF8)
    try:
        return ("\ufeff" * has_mark + text).encode(encoding, "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "replace")  # Windows-1252 cannot hold the new text
