"""The encoding of stored bytes whose change does not record one.

The first release recorded no encodings, and applied this rule on every read. Its changes cannot be
rewritten, and more of them can arrive by sync at any time, so they are migrated as they are read.
Merging uses the rule too, because every copy must merge to the same bytes.

The rule is part of the storage format and must never change. Do not use it for new input.
"""

from __future__ import annotations

import codecs


def encoding_of(data: bytes) -> str:
    if data.startswith(codecs.BOM_UTF16_LE):
        return "utf-16-le"
    if data.startswith(codecs.BOM_UTF16_BE):
        return "utf-16-be"
    # UTF-16 without a BOM was recognised by the NUL byte beside each Latin letter.
    even, odd = data[:400:2].count(0), data[1:400:2].count(0)
    if len(data) % 2 == 0 and abs(even - odd) > max(min(len(data), 400) / 4, 1):
        return "utf-16-le" if odd > even else "utf-16-be"
    if data.isascii() or data.startswith(codecs.BOM_UTF8):
        return "utf-8"
    # A file counted as UTF-8 unless over half of its non-ASCII characters were invalid.
    lenient = data.decode("utf-8", "replace")
    damaged = lenient.count("\ufffd") - data.count("\ufffd".encode())
    beyond_ascii = len(lenient) - len(lenient.encode("ascii", "ignore"))
    return "utf-8" if beyond_ascii >= 2 * damaged else "cp1252"
