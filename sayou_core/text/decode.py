"""From bytes to text and lines.

A file's encoding is guessed once, when its bytes come in, and is recorded in its change. Reading
a stored file uses what was recorded, so it needs only the standard library.
"""

from __future__ import annotations

import codecs

from sayou_core.text.legacy_encoding import encoding_of

BOM = "\ufeff"
# The encodings that a change may record: Python's name for each, and the name that users see.
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16-le": "UTF-16",
    "utf-16-be": "UTF-16",
    "cp1252": "Windows-1252",
    "macroman": "MacRoman",
}
# These two codecs exist only while ftfy is loaded, so their standard counterparts are recorded.
_STANDARD_CODECS = {"utf-8-variants": "utf-8", "sloppy-windows-1252": "cp1252"}

MARKDOWN = "text/markdown"
_TYPES = {
    "css": "text/css",
    "csv": "text/csv",
    "gif": "image/gif",
    "gz": "application/gzip",
    "htm": "text/html",
    "html": "text/html",
    "jpeg": "image/jpeg",
    "jpg": "image/jpeg",
    "js": "text/javascript",
    "json": "application/json",
    "markdown": MARKDOWN,
    "md": MARKDOWN,
    "mp3": "audio/mpeg",
    "mp4": "video/mp4",
    "pdf": "application/pdf",
    "png": "image/png",
    "py": "text/x-python",
    "svg": "image/svg+xml",
    "toml": "application/toml",
    "txt": "text/plain",
    "wav": "audio/wav",
    "webp": "image/webp",
    "xml": "application/xml",
    "yaml": "application/yaml",
    "yml": "application/yaml",
    "zip": "application/zip",
}
_UTF16_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_TEXT_SUBTYPES = ("json", "xml", "yaml", "toml", "javascript")


def is_text_type(content_type: str) -> bool:
    bare = content_type.partition(";")[0].strip().lower()
    return bare.startswith("text/") or (
        bare.startswith("application/") and bare.endswith(_TEXT_SUBTYPES)
    )


def content_type_of(path: str, data: bytes, declared: str | None = None) -> str:
    """The declared type, or else the extension's. A file with neither is Markdown if Unicode."""
    if known := declared or _TYPES.get(path.rpartition(".")[2].lower()):
        return known
    is_text = data.startswith(_UTF16_BOMS) or is_plain_utf8(data)
    return MARKDOWN if is_text else "application/octet-stream"


def is_plain_utf8(data: bytes) -> bool:
    """Whether `data` is valid UTF-8 with no NUL."""
    return b"\0" not in data and data.decode("utf-8", "ignore").encode() == data


def guess_encoding(data: bytes) -> str:
    """The encoding of bytes that come from outside, as a key of ENCODINGS."""
    import ftfy  # takes longer to import than a whole hook runs, and is absent before the install

    try:
        _, name = ftfy.guess_bytes(data)
    except UnicodeDecodeError as error:  # a damaged UTF-16 file; the error names its byte order
        name = error.encoding
    if name == "utf-16":  # an edit must write the byte order that the BOM gives
        return "utf-16-le" if data.startswith(codecs.BOM_UTF16_LE) else "utf-16-be"
    return _STANDARD_CODECS.get(name, name)


def guess_file_encoding(path: str, data: bytes, declared: str | None = None) -> str | None:
    """`guess_encoding` for a text file, and None for a binary one."""
    return guess_encoding(data) if is_text_type(content_type_of(path, data, declared)) else None


def decode(data: bytes) -> str:
    """The text of bytes that come from outside. Hooks must not call this, as it imports ftfy."""
    return decode_stored(data, guess_encoding(data))


def stored_encoding(data: bytes, recorded: str | None) -> str:
    """The encoding of stored bytes, given the one that their change records, if any."""
    return recorded or encoding_of(data)


def decode_stored(data: bytes, recorded: str | None = None) -> str:
    """The text of stored bytes, without a BOM, and with U+FFFD for each invalid byte."""
    return data.decode(stored_encoding(data, recorded), "replace").removeprefix(BOM)


def interpret(
    path: str, data: bytes, declared: str | None = None, recorded: str | None = None
) -> tuple[str, str | None]:
    """A stored file's content type, and its text unless it is binary.

    `declared` is the type that its change records, and `recorded` is the encoding.
    """
    content_type = content_type_of(path, data, declared)
    return content_type, decode_stored(data, recorded) if is_text_type(content_type) else None


def encoding_warning(name: str, data: bytes, encoding: str | None) -> str | None:
    """A warning about the file `name`, if reading it in `encoding` may give the wrong text."""
    if encoding is None:
        return None
    assumed = ENCODINGS[encoding]
    if not encoding.startswith("utf"):
        problem = f"is not Unicode, so it is read as {assumed}"
    elif "\0" in (text := data.decode(encoding, "ignore")):
        problem = f"is read as {assumed} but has NUL characters, as UTF-16 without a BOM would"
    elif text.encode(encoding) != data:
        problem = f"is read as {assumed} but has bytes that are not valid in it"
    else:
        return None
    return f"{name} {problem}; if its text looks wrong, save it as UTF-8"


def split_lines(text: str) -> list[str]:
    """Lines as an editor numbers them. `str.splitlines` also breaks at form feeds and U+2028."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return lines if lines[-1] else lines[:-1]


def well_formed(text: str) -> str:
    """`text` with lone surrogates replaced, since UTF-8 and SQLite cannot hold them."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
