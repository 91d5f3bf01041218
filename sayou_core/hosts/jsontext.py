"""Editing JSON, JSON with comments or JSON5 as text, so that every other byte stays."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

# Each syntax extends the one before it. The constants below are indexes into this list.
SYNTAXES = ("JSON", "JSON with comments", "JSONC", "JSON5")
_COMMENTS, _TRAILING_COMMAS, _JSON5 = 1, 2, 3

Keys = Sequence[str | int]

_SPACE = re.compile(r"[ \t\r\n]*")
_GAP = re.compile(r"(?:\s+|//[^\r\n]*|/\*.*?\*/)*", re.DOTALL)
_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""", re.DOTALL)
_NAME = re.compile(r"(?!\d)[\w$]+")
_NUMBER = re.compile(r"[-+]?(?:0[xX][\da-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|Infinity|NaN)")
_ESCAPE = re.compile(r"\\(u[\da-fA-F]{4}|x[\da-fA-F]{2}|.)", re.DOTALL)
_ESCAPES = dict(zip("bfnrtv0", "\b\f\n\r\t\v\0", strict=True)) | {"\n": ""}
_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    """A member of an object or an array, with its offsets in the text."""

    key: str | int
    value: Any
    start: int
    value_start: int
    end: int
    comma: int | None


class _Container(NamedTuple):
    """An object or an array, with the offsets of its two brackets."""

    start: int
    close: int
    items: list[_Item]

    def find(self, key: str | int) -> _Item | None:
        return next((item for item in reversed(self.items) if item.key == key), None)


class _Reader:
    def __init__(self, text: str, syntax: str = "JSON5") -> None:
        self.text = text
        self._level = SYNTAXES.index(syntax)

    def skip(self, at: int) -> int:
        found = (_GAP if self._level >= _COMMENTS else _SPACE).match(self.text, at)
        end = found.end() if found else at
        if self._level < _COMMENTS and self.text.startswith(("//", "/*"), end):
            raise self.error("Comments are not allowed here", end)
        return end

    def error(self, message: str, at: int) -> ValueError:
        return json.JSONDecodeError(message, self.text, at)

    def value(self, at: int) -> tuple[Any, int]:
        text = self.text
        if self._level >= _JSON5 and (number := _NUMBER.match(text, at)):
            word = number[0]
            with suppress(ValueError):
                return int(word, 0), number.end()
            return (word if word.endswith("NaN") else float(word)), number.end()
        with suppress(ValueError):
            # Most of any file is plain JSON, which the standard parser reads far faster.
            return _DECODER.raw_decode(text, at)
        if text.startswith(("{", "["), at):
            found = self.container(at)
            values = {item.key: item.value for item in found.items}
            return (values if text[at] == "{" else list(values.values())), found.close + 1
        if self._level >= _JSON5 and (string := _STRING.match(text, at)):
            return _ESCAPE.sub(_unescaped, string[0][1:-1]), string.end()
        raise self.error("Expected a value", at)

    def container(self, start: int) -> _Container:
        text, items = self.text, list[_Item]()
        closer = "}" if text[start] == "{" else "]"
        at = self.skip(start + 1)
        while not text.startswith(closer, at):
            if items and items[-1].comma is None:
                raise self.error(f"Expected , or {closer}", at)
            key, value_start = self._key(at) if closer == "}" else (len(items), at)
            value, end = self.value(value_start)
            after = self.skip(end)
            comma = after if text.startswith(",", after) else None
            items.append(_Item(key, value, at, value_start, end, comma))
            at = after if comma is None else self.skip(after + 1)
        if items and items[-1].comma is not None and self._level < _TRAILING_COMMAS:
            raise self.error("A trailing comma is not allowed here", items[-1].comma)
        return _Container(start, at, items)

    def parent(self, keys: Keys) -> _Container:
        """The object or array in which the last of `keys` is, or would go."""
        found = self.container(self.skip(0))
        for key in keys[:-1]:
            if not (item := found.find(key)):
                raise KeyError(key)
            found = self.container(item.value_start)
        return found

    def _key(self, at: int) -> tuple[str, int]:
        if self._level >= _JSON5 and (name := _NAME.match(self.text, at)):
            key, end = name[0], name.end()
        elif self.text.startswith(('"', "'"), at):
            key, end = self.value(at)
        else:
            raise self.error("Expected a name in quotes", at)
        if not self.text.startswith(":", colon := self.skip(end)):
            raise self.error("Expected :", colon)
        return key, self.skip(colon + 1)


def _unescaped(found: re.Match[str]) -> str:
    return chr(int(found[1][1:], 16)) if len(found[1]) > 1 else _ESCAPES.get(found[1], found[1])


def is_blank(text: str) -> bool:
    return _Reader(text).skip(0) == len(text)


def parse(text: str, syntax: str) -> Any:
    """Raises ValueError, with the line and column. A blank file is an empty object."""
    reader = _Reader(text, syntax)
    if (start := reader.skip(0)) == len(text):
        return {}
    value, end = reader.value(start)
    if (end := reader.skip(end)) != len(text):
        raise reader.error("Expected the end of the file", end)
    return value


def put(text: str, keys: Keys, value: Any) -> str:
    """Replace a value, or add it as the last of its object or array, which must exist."""
    if is_blank(text):
        if text and not text.endswith("\n"):
            text += "\n"
        text += "{}\n"
    parent = _Reader(text).parent(keys)
    found = re.search(r"""(?m)^([ \t]+)["'\w]""", text)
    step = found[1] if found else "  "
    if item := parent.find(keys[-1]):
        written = _written(value, step, _indent(text, item.start))
        return text[: item.value_start] + written + text[item.end :]

    label = f"{json.dumps(keys[-1])}: " if isinstance(keys[-1], str) else ""
    last = parent.items[-1] if parent.items else None
    if last and "\n" not in text[parent.start : parent.items[0].start]:
        at = last.comma or last.end
        return f"{text[:at]}, {label}{json.dumps(value, ensure_ascii=False)}{text[at:]}"

    outer = _indent(text, parent.start)
    indent = _indent(text, last.start) if last else outer + step
    added = f"\n{indent}{label}{_written(value, step, indent)}"
    # Insert after any final comment, so that the comment stays with the item that it describes.
    at = len(text[: parent.close].rstrip())
    if "\n" in text[at : parent.close]:
        at = text.index("\n", at)
    elif not last:
        added += f"\n{outer}"
    if last and last.comma is None:
        return f"{text[: last.end]},{text[last.end : at]}{added}{text[at:]}"
    if last:
        added += ","  # The file uses trailing commas.
    return text[:at] + added + text[at:]


def delete(text: str, keys: Keys) -> str:
    """Remove an item, with the comma and line break that `put` added. Comments around it stay."""
    parent = _Reader(text).parent(keys)
    if not (item := parent.find(keys[-1])):
        raise KeyError(keys[-1])
    before, after = text[: item.start], text[item.end :]
    if item.comma is not None:
        after = text[item.end : item.comma] + text[item.comma + 1 :]
    elif len(parent.items) > 1 and (comma := parent.items[-2].comma):
        before = text[:comma] + text[comma + 1 : item.start]
    bare = before.rstrip(" \t")
    if len(before.rstrip()) == parent.start + 1 and after.lstrip().startswith(("}", "]")):
        return before.rstrip() + after.lstrip()
    if not bare.endswith("\n"):
        return bare + after
    if re.match(r"[ \t]*\r?\n", after):
        return bare[:-1] + after.lstrip(" \t")
    return bare[:-1] + after if _ends_in_code(bare[:-1]) else before + after.lstrip(" \t")


def _ends_in_code(text: str) -> bool:
    return "//" not in text.rpartition("\n")[2]


def _indent(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _written(value: Any, step: str, indent: str) -> str:
    return json.dumps(value, indent=step, ensure_ascii=False).replace("\n", f"\n{indent}")
