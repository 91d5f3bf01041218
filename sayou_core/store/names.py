"""Turning paths into names that every file system allows, and which names a scan ignores."""

from __future__ import annotations

import re
import unicodedata

from sayou_core.store.content import digest

_MAX_BYTES = 200
_ILLEGAL = r'(?i)[<>:"|?*/\\]|[. ]$|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)).'
_IGNORED = (
    r"(?is)\..*|~\$.*|#.*#|.*~|4913|thumbs\.db|desktop\.ini"
    r"|.*(?:\.(?:sw[a-px]|tmp|crswap|crdownload|part)|\.tmp\.[\w.]*\d[\w.]*|___jb_\w+___)"
)


def portable(path: str) -> str:
    return "/".join(map(portable_part, path.split("/")))


def portable_part(part: str) -> str:
    name = re.sub(_ILLEGAL, _escaped, part)
    # A name such as `.git` or `a.tmp` has its first or last character escaped, so scans see it.
    for end in ("^[.~]", ".$"):
        name = re.sub(end, _escaped, name) if is_ignored(name) else name
    return distinct(name, part) if len(name.encode()) > _MAX_BYTES else name


def _escaped(character: re.Match[str]) -> str:
    return f"%{ord(character[0]):02X}"


def distinct(name: str, seed: str) -> str:
    """`name`, with a hash of `seed` before its extension."""
    folder, slash, filename = name.rpartition("/")
    stem, dot, extension = filename.rpartition(".")
    if not stem or len(extension) > 10:
        stem, dot, extension = filename, "", ""
    stem = stem.encode()[: _MAX_BYTES - 50].decode(errors="ignore")
    return f"{folder}{slash}{stem}~{digest(seed.encode())[:8]}{dot}{extension}"


def fold(name: str) -> str:
    """A key that is equal for two names that macOS or Windows treats as the same file."""
    return unicodedata.normalize("NFC", name).casefold()


def is_ignored(filename: str) -> bool:
    """Whether this is the name of a hidden file or folder, or of an editor's temporary file."""
    if filename.endswith(".md"):  # a note may have `.tmp.1` in the middle of its name
        return filename.startswith((".", "~$"))
    if filename.isalpha():
        return False
    return re.fullmatch(_IGNORED, filename) is not None
