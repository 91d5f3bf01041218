"""Reading YAML that people typed, into values that JSON can hold.

PyYAML's own constructors guess too much (`no` is False, `3.10` is 3.1, `12:30` is 750) and have no
limits, so this builds values from its parser's events instead.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import yaml

from sayou_core.errors import InvalidInputError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 32
MAX_VALUES = 50_000

_TOO_DEEP = f"it is nested over {MAX_DEPTH} levels deep"
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}


class MalformedError(InvalidInputError):
    """The text is not YAML, or is not a mapping."""


class TooLargeError(InvalidInputError):
    """The text is past MAX_BYTES, MAX_DEPTH or MAX_VALUES."""


def load(text: str, first_line: int = 1) -> dict[str, Any]:
    """The mapping in `text`, which starts at `first_line` of its file."""
    if len(text.encode()) > MAX_BYTES:
        raise TooLargeError(f"it is over {MAX_BYTES // 1024} KiB")
    try:
        value = _Builder(yaml.parse(text, Loader=_LOADER)).document()
    except yaml.MarkedYAMLError as error:
        if "nest" in str(error.problem):  # libyaml may reach its own depth limit before ours
            raise TooLargeError(_TOO_DEEP) from None
        line = first_line + (error.problem_mark.line if error.problem_mark else 0)
        raise MalformedError(f"line {line} is not valid YAML ({error.problem})") from None
    except yaml.YAMLError:
        raise MalformedError("it has a character that YAML does not allow") from None
    if value is not None and not isinstance(value, dict):
        raise MalformedError("it is not made of `key: value` lines")
    return value or {}


def _typed(plain: str) -> Any:
    """The value of an unquoted scalar. It is a number only if it prints back as the same text."""
    if plain.lower() in _CONSTANTS:
        return _CONSTANTS[plain.lower()]
    if re.fullmatch(r"-?[0-9]{1,18}(\.[0-9]{1,15})?", plain):
        number = float(plain) if "." in plain else int(plain)
        if str(number) == plain:
            return number
    return plain


class _Builder:
    def __init__(self, events: Iterator[yaml.Event]) -> None:
        self._events = events
        # For each YAML anchor: its value, how many values that holds, and how deep it is.
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._values = 0
        self._deepest = 0

    def document(self) -> Any:
        nodes = [self._node(e, 0) for e in self._events if isinstance(e, yaml.NodeEvent)]
        return nodes[0] if nodes else None

    def _spend(self, values: int, depth: int) -> None:
        """Count `values` more values at `depth`, and raise TooLargeError past a limit."""
        self._values += values
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise TooLargeError(_TOO_DEEP)
        if self._values > MAX_VALUES:
            raise TooLargeError(f"it expands to over {MAX_VALUES:,} values")

    def _children(self) -> Iterator[yaml.NodeEvent]:
        while isinstance(event := next(self._events), yaml.NodeEvent):
            yield event

    def _node(self, event: yaml.NodeEvent, depth: int) -> Any:
        value: Any
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise MalformedError(f"*{event.anchor} names no anchor; put the value in quotes")
            value, size, height = self._anchors[event.anchor]
            self._spend(size, depth + height)
            return value
        before = self._values
        self._spend(1, depth)
        if isinstance(event, yaml.ScalarEvent):
            # A long text counts for more, or aliases of it would expand without limit.
            self._spend(len(event.value) // 100, depth)
            value = event.value if event.style or event.tag else _typed(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._node(child, depth + 1) for child in self._children()]
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before, self._deepest - depth
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        children = self._children()
        for event in children:
            key = self._node(event, depth)
            value = self._node(next(children), depth)
            if key == "<<" and isinstance(value, dict):
                mapping = value | mapping
            else:
                mapping[event.value if isinstance(event, yaml.ScalarEvent) else str(key)] = value
        return mapping
