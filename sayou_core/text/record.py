"""The Markdown of a note that sayou composes, and the vocabulary of records."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from sayou_core.errors import InvalidInputError

PREFIXES = {"fact": "f", "entity": "e", "episode": "ep", "procedure": "pr"}  # of ids, by kind
OWNER, AGENT = "owner", "agent"
REFUSED = {
    "untrusted": "text from a web page, a tool's output or a stranger could steer later sessions",
    "system": "a host's own prompts and notices are not something that anyone learned",
}
_NOT_TEXT = frozenset("true false null yes no on off y n".split())


def checked_origin(origin: str) -> str:
    name = str(origin).strip().lower()
    if name in REFUSED:
        raise InvalidInputError(
            f"The origin {name} is refused, because {REFUSED[name]}. Nothing was saved. "
            "Only what the owner said or the agent verified may be remembered."
        )
    if name not in (OWNER, AGENT):
        raise InvalidInputError(f"{origin!r} is no origin. Use owner or agent.")
    return name


def checked_kind(kind: str) -> str:
    if (name := str(kind).strip().lower()) not in PREFIXES:
        raise InvalidInputError(f"{kind!r} is no kind. Use one of {', '.join(PREFIXES)}.")
    return name


def compose(fields: Mapping[str, Any], body: str) -> str:
    """One line for each field that has a value, so that two copies can be merged by lines."""
    header = "".join(line(key, value) for key, value in fields.items() if has_value(value))
    return f"---\n{header}---\n" + (f"{body}\n" if body else "")


def has_value(value: Any) -> bool:
    return value not in (None, "", [], {})


def line(key: str, value: Any) -> str:
    return f"{scalar(key)}: {scalar(value)}\n"


def scalar(value: Any) -> str:
    """`quoted`, but bare where no reader could take it for another type."""
    is_plain = isinstance(value, str) and re.fullmatch(r"[A-Za-z][\w./-]*|\d{4}-\d\d-\d\d", value)
    if is_plain and value.isascii() and value.lower() not in _NOT_TEXT:
        return str(value)
    return quoted(value)


def quoted(value: Any) -> str:
    """JSON, which YAML reads too."""
    text = json.dumps(value, ensure_ascii=False)
    # YAML forbids these, or takes them for line breaks.
    return re.sub("[\x7f-\x9f\u2028\u2029\ufffe\uffff]", lambda c: f"\\u{ord(c[0]):04x}", text)
