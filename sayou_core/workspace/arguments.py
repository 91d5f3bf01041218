"""Checks on what callers pass, shared by the operations."""

from __future__ import annotations

from sayou_core.errors import InvalidInputError
from sayou_core.text.decode import well_formed


def whole_number(name: str, value: int, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise InvalidInputError(f"{name} is {value!r}. Give a whole number, {least} or more.")
    return min(value, 2**30)


def text(name: str, value: str) -> str:
    if not isinstance(value, str):
        raise InvalidInputError(f"{name} must be text, not {type(value).__name__}.")
    return well_formed(value)
