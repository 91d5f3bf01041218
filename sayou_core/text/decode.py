"""From stored bytes to text and lines."""

from __future__ import annotations

import codecs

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
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_TEXT_SUBTYPES = ("json", "xml", "yaml", "toml", "javascript")


def is_text_type(content_type: str) -> bool:
    bare = content_type.partition(";")[0].strip().lower()
    return bare.startswith("text/") or (
        bare.startswith("application/") and bare.endswith(_TEXT_SUBTYPES)
    )


def interpret(path: str, data: bytes, declared: str | None = None) -> tuple[str, str | None]:
    """A file's content type, and its text unless it is binary."""
    extension = path.rpartition(".")[2].lower()
    content_type = declared or _TYPES.get(extension, MARKDOWN)
    if not is_text_type(content_type):
        return content_type, None
    is_guess = not declared and extension not in _TYPES
    if is_guess and not data.startswith(_UTF16_MARKS) and not _is_plain_utf8(data):
        return "application/octet-stream", None
    return content_type, decode(data)


def _is_plain_utf8(data: bytes) -> bool:
    return b"\0" not in data and data.decode("utf-8", "ignore").encode() == data


def decode(data: bytes) -> str:
    """Text as editors save it: UTF-8, UTF-16 or Windows-1252, with or without a BOM."""
    return data.decode(encoding_of(data), "replace").removeprefix("\ufeff")


def encoding_of(data: bytes) -> str:
    if data.startswith(_UTF16_MARKS):
        return "utf-16-le" if data.startswith(codecs.BOM_UTF16_LE) else "utf-16-be"
    # With no mark, UTF-16 shows by the NUL beside most of its letters.
    even, odd = data[:400:2].count(0), data[1:400:2].count(0)
    if len(data) % 2 == 0 and abs(even - odd) > max(min(len(data), 400) / 4, 1):
        return "utf-16-le" if odd > even else "utf-16-be"
    if data.isascii() or data.startswith(codecs.BOM_UTF8):
        return "utf-8"
    # One damaged byte should not turn the rest of a UTF-8 file into mojibake.
    lenient = data.decode("utf-8", "replace")
    damaged = lenient.count("\ufffd") - data.count("\ufffd".encode())
    beyond_ascii = len(lenient) - len(lenient.encode("ascii", "ignore"))
    return "utf-8" if beyond_ascii >= 2 * damaged else "cp1252"


def split_lines(text: str) -> list[str]:
    """Lines as an editor numbers them. `str.splitlines` also breaks at form feeds and U+2028."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return lines if lines[-1] else lines[:-1]


def well_formed(text: str) -> str:
    """`text` with lone surrogates replaced, since UTF-8 and SQLite cannot hold them."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
