"""Reading the JSON that a host sends to a hook, where any field may be missing or mistyped."""

from __future__ import annotations

TYPE_CHECKING = False  # importing typing would add a tenth to the capture hook's time
if TYPE_CHECKING:
    from typing import Any


Payload = dict[str, "Any"]

EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
SHELL_TOOLS = ("Bash", "PowerShell")


def field(payload: object, name: str) -> str:
    """A text field, or the empty string."""
    value = payload.get(name) if isinstance(payload, dict) else None
    return value if isinstance(value, str) else ""


def part(payload: object, name: str) -> Payload:
    """A field that is an object, or an empty object."""
    value = payload.get(name) if isinstance(payload, dict) else None
    return value if isinstance(value, dict) else {}


def items(payload: object, name: str) -> list[Any]:
    """A field that is a list, or an empty list."""
    value = payload.get(name) if isinstance(payload, dict) else None
    return value if isinstance(value, list) else []


def blocks(payload: object) -> list[Payload]:
    """The `content` of a message or a tool's result, which is either a text or a list of blocks."""
    if text := field(payload, "content"):
        return [{"type": "text", "text": text}]
    return [block for block in items(payload, "content") if isinstance(block, dict)]


def text_of(payload: object) -> str:
    return "\n".join(filter(None, (field(block, "text") for block in blocks(payload))))
