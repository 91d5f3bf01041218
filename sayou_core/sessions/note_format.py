"""The Markdown of a session note: written by the summary, recognised by recall."""

from __future__ import annotations

import re
from typing import Any

STATE_HEADING = "Where it stopped"
ASKED, REPLY, SUMMARY = "**Asked:**", "**Reply:**", "**Summary:**"


def turn_heading(number: int, clock: str) -> str:
    return f"## Turn {number} · {clock}"


def turn_number(heading: str) -> int:
    found = re.match(r"Turn (\d+)", heading)
    return int(found[1]) if found else 0


def quote(label: str, text: str) -> str:
    """Quoted, so that a heading or a code fence in `text` cannot change the note's structure."""
    return "\n".join(f"> {line}".rstrip() for line in f"{label} {text}".split("\n"))


def code(text: str) -> str:
    """Inline code that `text` cannot break out of."""
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def failure(event: dict[str, Any]) -> str:
    status = f" (exit {event['code']})" if event.get("code") else ""
    return status + (f": {code(event['error'])}" if event.get("error") else "")


def without_routine(text: str) -> str:
    """`text` less its headings, its labels and the commands that simply worked."""
    return re.sub(r"(?m)^#.*|^- Ran .*: ok$|\*\*(?:Asked|Reply|Summary):\*\*|^- [\w ]+:", "", text)


def without_layout(text: str) -> str:
    """`text` less the lines that only arrange the note: turn numbers, and blank ones."""
    lines = (line for line in text.split("\n") if line.strip("> "))
    return "\n".join(
        line for line in lines if not line.startswith(("## Turn ", f"## {STATE_HEADING}"))
    )
