"""Hooks speak Claude Code's dialect inside. This translates for the other hosts."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CLAUDE = "claude"


def detect(arguments: list[str], payload: dict[str, Any]) -> str:
    """The host that sent `payload` to `sayou hook ARGUMENTS`."""
    return CLAUDE


def incoming(host: str, payload: dict[str, Any]) -> dict[str, Any]:
    """`payload` as Claude Code would have sent it."""
    return payload


def outgoing(host: str, payload: dict[str, Any], answer: dict[str, Any]) -> dict[str, Any]:
    """`answer`, which is for Claude Code, as `host` reads it. Empty for no output."""
    return answer
