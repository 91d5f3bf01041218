"""Names on disk that every file system can hold, and names that are not ours to read."""

from __future__ import annotations

import re
import unicodedata

from sayou_core.store.content import digest

_MAX_BYTES = 200
_ILLEGAL = r'(?i)[<>:"|?*/\\]|[. ]$|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)).'
_SUSPECT = ("con", "prn", "aux", "nul", "com", "lpt", "491")
_IGNORED = (
    r"(?is)\..*|~\$.*|#.*#|.*~|4913|thumbs\.db|desktop\.ini"
    r"|.*(?:\.(?:sw[a-px]|tmp|crswap|crdownload|part)|\.tmp\.[\w.]*\d[\w.]*|___jb_\w+___)"
)


def portable(path: str) -> str:
    return "/".join(map(portable_part, path.split("/")))


def portable_part(part: str) -> str:
    stem = part.removesuffix(".md")
    is_plain = stem.isascii() and stem.replace("-", "").replace("_", "").isalnum()
    if is_plain and len(stem) < 100 and stem[:3].lower() not in _SUSPECT and "___" not in stem:
        return part  # nearly every name, and a hook then compiles no pattern
    name = re.sub(_ILLEGAL, _escaped, part)
    for end in ("^[.~]", ".$"):  # a scan must see it, and it must not land in .git
        name = re.sub(end, _escaped, name) if is_ignored(name) else name
    return distinct(name, part) if len(name.encode()) > _MAX_BYTES else name


def _escaped(character: re.Match[str]) -> str:
    return f"%{ord(character[0]):02X}"


def distinct(name: str, seed: str) -> str:
    """`name`, with a hash of `seed` before its extension."""
    folder, slash, leaf = name.rpartition("/")
    stem, dot, extension = leaf.rpartition(".")
    if not stem or len(extension) > 10:
        stem, dot, extension = leaf, "", ""
    stem = stem.encode()[: _MAX_BYTES - 50].decode(errors="ignore")
    return f"{folder}{slash}{stem}~{digest(seed.encode())[:8]}{dot}{extension}"


def fold(name: str) -> str:
    """Equal for names that macOS or Windows takes for one file."""
    return unicodedata.normalize("NFC", name).casefold()


def is_ignored(leaf: str) -> bool:
    """Hidden files and folders, and what editors leave beside a file while they save it."""
    if leaf.endswith(".md"):  # nearly every name, so it is spared the pattern
        return leaf.startswith((".", "~$"))
    return re.fullmatch(_IGNORED, leaf) is not None
