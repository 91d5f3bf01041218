"""How the templates write times, sizes, names and fields."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

from markupsafe import Markup, escape

from sayou_core.search.catalog import IndexedNote
from sayou_core.system.settings import Settings
from sayou_core.text import dates, frontmatter, paths
from sayou_core.text.plural import counted
from sayou_core.workspace.console import browse

_MINUTE = 60_000_000
_CUT_CONTEXT = 59  # characters on one side of a link, at which the index cuts


def ago(when: int | str) -> str:
    minutes = (dates.now() - dates.moment_of(when)) // _MINUTE
    if minutes < 60:
        return f"{minutes} min ago" if minutes > 0 else "just now"
    if minutes < 12 * 60:
        return f"{minutes // 60} h ago"
    return dates.age(dates.days_since(dates.local(dates.moment_of(when))))


def day(when: int) -> str:
    days = dates.days_since(dates.local(when))
    return dates.age(days) if days < 2 else dates.local(when, "%A %d %B %Y").replace(" 0", " ")


def by(user: str, source: str | None) -> str:
    """The user's name says nothing until someone has set one."""
    named = user != Settings._field_defaults["user_id"]
    return " · ".join(filter(None, [user * named, source])) or user


def with_counts(values: list[tuple[str, int]]) -> list[tuple[str, str]]:
    return [(value, f"{value} ({count:,})") for value, count in values]


def other_fields(record: IndexedNote) -> dict[str, Any]:
    """The frontmatter that a note's page does not show in some better way."""
    shown = {"title", "tags", "host", "session", "commit"}
    shown |= {"files", "hashes"} if record.anchors.hashes else set()
    shown |= {"origin"} if record.origin else set()
    fields = record.frontmatter.items()
    return {
        name: value for name, value in fields if name not in shown and value not in (None, [], {})
    }


def size(count: int) -> str:
    if count < 1024:
        return counted(count, "byte")
    return f"{count / 1024:.1f} KiB" if count < 2**20 else f"{count / 2**20:.1f} MiB"


def short(project: str) -> str:
    """Without the hash that tells two projects of one name apart."""
    return re.sub(r"(?<=.)-[0-9a-f]{6}$", "", project)


def labelled(projects: list[str]) -> list[tuple[str, str]]:
    """Each project with its short name, or its whole one where two would share that."""
    names = list(map(short, projects))
    return [(p, n if names.count(n) == 1 else p) for p, n in zip(projects, names, strict=True)]


def field(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(field, value))
    is_nested = isinstance(value, dict)
    return json.dumps(value, ensure_ascii=False) if is_nested else frontmatter.as_text(value)


def type_of(record: IndexedNote) -> str:
    return record.header.text("type", "kind")


def tags_of(record: IndexedNote) -> list[str]:
    return record.header.items("tags")


def excerpt(context: str) -> str:
    """The words around a link, without the broken ones where they were cut from their line."""
    before, bracket, after = context.partition("[")
    if len(before) >= _CUT_CONTEXT:
        before = f"… {before.partition(' ')[2]}"
    if len(after.partition("]")[2]) >= _CUT_CONTEXT and not after.endswith((".", "]")):
        after = f"{after.rpartition(' ')[0] or after} …"
    return browse.plain(before + bracket + after)


def with_code(text: str) -> Markup:
    """Plain text, apart from `code`."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each
    for each in (
        *(ago, dates.clock, counted, size, short, labelled, field, type_of, tags_of, with_code),
        *(day, by, with_counts, other_fields, paths.filename, excerpt),
    )
}
