"""Editing TOML so that every other line stays.

tomlkit treats the comments above a table as the end of the previous table. On its own it would
separate them from their table when it adds a table, and drop them when it deletes one. So each
function offers a careful edit first, then tomlkit's, and the caller keeps the first that is valid.
"""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

import tomlkit

from sayou_core.hosts.jsontext import Keys


def parse(text: str) -> dict[str, Any]:
    return tomllib.loads(text, parse_float=str)  # As a float, `nan` would not equal itself.


def ways_to_put(text: str, keys: Keys, value: Any) -> Iterator[str]:
    """`text` with `value` set: first as a new table at the end, then inside its parent."""
    if isinstance(value, dict):
        names, lines = list(map(str, keys)), text.removesuffix("\n")
        while len(value) == 1 and isinstance(only := next(iter(value.values())), dict):
            names, value = [*names, *value], only
        body = tomlkit.dumps({key: _inline(each) for key, each in value.items()})
        table = f"[{'.'.join(names)}]\n{body}"
        yield f"{lines}\n\n{table}" if lines else table
        for name in reversed(names[len(keys) :]):
            value = {name: value}
    document = tomlkit.parse(text)
    _parent(document, keys)[keys[-1]] = _inline(value)
    yield document.as_string()


def ways_to_delete(text: str, keys: Keys) -> Iterator[str]:
    """`text` without the value: first with the comments in its table kept, then without."""
    document = tomlkit.parse(text)
    if isinstance(table := _parent(document, keys)[keys[-1]], Mapping):
        _empty(table)
        name = r"\s*\.\s*".join(rf"""["']?{re.escape(str(key))}["']?""" for key in keys)
        header = rf"(?m)(?:^\n)?^[ \t]*\[\s*{name}\s*(?:\.[^\]\n]*)?\].*\n?"
        yield re.sub(header, "", document.as_string())
    document = tomlkit.parse(text)
    del _parent(document, keys)[keys[-1]]
    yield document.as_string()


def _empty(table: Any) -> None:
    for key, value in list(table.items()):
        if isinstance(value, tomlkit.items.Table):
            _empty(value)
        else:
            del table[key]


def _parent(document: Any, keys: Keys) -> Any:
    for key in keys[:-1]:
        document = document[key]
    return document


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(each) for key, each in value.items()})
    return table
