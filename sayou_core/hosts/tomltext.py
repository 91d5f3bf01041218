"""Editing TOML so that every other line stays.

tomlkit counts the comments above a table as the end of the table before it. Left to itself, it
would part them from their table when it adds one, and drop them when it deletes one.
"""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

import tomlkit

from sayou_core.hosts.jsontext import Keys


def parse(text: str) -> dict[str, Any]:
    return tomllib.loads(text, parse_float=str)  # so that `nan` equals itself


def ways_to_put(text: str, keys: Keys, value: Any) -> Iterator[str]:
    """The gentlest first. Which of them is valid depends on how the parents were written."""
    if isinstance(value, dict):
        names, lines = list(map(str, keys)), text.removesuffix("\n")
        while len(value) == 1 and isinstance(only := next(iter(value.values())), dict):
            names, value = [*names, *value], only
        body = tomlkit.dumps({key: _inline(each) for key, each in value.items()})
        yield lines + "\n\n" * bool(lines) + f"[{'.'.join(names)}]\n{body}"
        for name in reversed(names[len(keys) :]):
            value = {name: value}
    document = tomlkit.parse(text)
    _holder(document, keys)[keys[-1]] = _inline(value)
    yield document.as_string()


def ways_to_delete(text: str, keys: Keys) -> Iterator[str]:
    document = tomlkit.parse(text)
    if isinstance(table := _holder(document, keys)[keys[-1]], Mapping):
        _empty(table)
        name = r"\s*\.\s*".join(rf"""["']?{re.escape(str(key))}["']?""" for key in keys)
        header = rf"(?m)(?:^\n)?^[ \t]*\[\s*{name}\s*(?:\.[^\]\n]*)?\].*\n?"
        yield re.sub(header, "", document.as_string())
    document = tomlkit.parse(text)
    del _holder(document, keys)[keys[-1]]
    yield document.as_string()


def _empty(table: Any) -> None:
    for key, value in list(table.items()):
        if isinstance(value, tomlkit.items.Table):
            _empty(value)
        else:
            del table[key]


def _holder(document: Any, keys: Keys) -> Any:
    for key in keys[:-1]:
        document = document[key]
    return document


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(each) for key, each in value.items()})
    return table
