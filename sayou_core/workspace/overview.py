"""The workspace as a whole: what was done to it, what its notes look like, what is recent."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import Any

from sayou_core.errors import InvalidInputError
from sayou_core.search import catalog
from sayou_core.search.catalog import Scope
from sayou_core.store.change import ANNOTATES, FILE
from sayou_core.text import dates, paths, tokens
from sayou_core.workspace import arguments, listing, lookup
from sayou_core.workspace.core import Workspace, operation
from sayou_core.workspace.results import (
    Activity,
    AuditEntry,
    AuditResult,
    ContextResult,
    Preference,
    SchemaField,
    SchemaResult,
)

ACTIONS = ("write", "delete", "move", "copy")
GENERATED_PREFIX = "_auto_"
_TYPES = {bool: "boolean", int: "number", float: "number", list: "list", dict: "object"}

# One row for each thing done to a file. A move is two changes, of which this is the second.
AUDIT = f"""
SELECT seq, time, author, source, key AS path, origin,
    coalesce(json_extract(meta, '$.version_id'), id) AS version_id,
    CASE WHEN content IS NULL THEN 'delete' WHEN moved NOT NULL THEN 'move'
        WHEN origin NOT NULL THEN 'copy' ELSE 'write' END AS action
FROM (
    SELECT *, json_extract(meta, '$.moved_from') AS moved, coalesce(
        json_extract(meta, '$.moved_from'), json_extract(meta, '$.copied_from')
    ) AS origin
    FROM changes WHERE kind = '{FILE}' AND json_extract(meta, '$.moved_to') IS NULL
        AND json_extract(meta, '$.{ANNOTATES}') IS NULL
)
"""


@operation
def audit(
    ws: Workspace,
    *,
    path: str | None = None,
    action: str | None = None,
    agent_id: str | None = None,
    since: str | date | None = None,
    until: str | date | None = None,
    limit: int = 50,
) -> AuditResult:
    if action and action not in ACTIONS:
        raise InvalidInputError(f"{action!r} is no action. Use one of {', '.join(ACTIONS)}.")
    conditions = {
        "? IN (path, origin, origin || ' -> ' || path)": path and paths.file_path(path),
        "action = ?": action,
        "source = ?": agent_id and arguments.text("agent_id", agent_id),
        "time >= ?": since and dates.parse_moment(since, end_of_day=False),
        "time <= ?": until and dates.parse_moment(until),
    }
    used = {sql: value for sql, value in conditions.items() if value}
    rows = ws.history.db.execute(
        "SELECT action, coalesce(origin || ' -> ', '') || path, source, version_id, time, author"
        f" FROM ({AUDIT}) WHERE {' AND '.join(used) or 1} ORDER BY seq DESC LIMIT ?",
        (*used.values(), arguments.whole_number("limit", limit)),
    )
    entries = [
        AuditEntry(
            action=done,
            file_path=file_path,
            agent_id=source,
            version_id=None if done in ("delete", "move") else version_id,
            created_at=dates.iso(time),
            created_by=author,
        )
        for done, file_path, source, version_id, time, author in rows
    ]
    return AuditResult(total=len(entries), entries=entries)


@operation
def schema(ws: Workspace) -> SchemaResult:
    values: dict[str, list[Any]] = defaultdict(list)
    with ws.searching() as index:
        headers = index.db.execute("SELECT frontmatter FROM details ORDER BY id").fetchall()
    spelling: dict[str, str] = {}
    for (header,) in headers:
        for key, value in json.loads(header).items():
            values[spelling.setdefault(key.casefold(), key)].append(value)
    fields = [
        SchemaField(
            field_name=name,
            field_type=Counter(map(_type_name, found)).most_common(1)[0][0],
            occurrence_count=len(found),
            sample_values=list({json.dumps(value): value for value in found}.values())[:5],
            is_auto=name.startswith(GENERATED_PREFIX),
        )
        for name, found in sorted(values.items(), key=lambda item: (-len(item[1]), item[0]))
    ]
    return SchemaResult(total_fields=len(fields), total_files_scanned=len(headers), fields=fields)


@operation
def context(ws: Workspace) -> ContextResult:
    with ws.searching() as index:
        recent = catalog.records(index, Scope(), "n.time DESC, n.path", 10)
        standing = catalog.records(index, Scope().standing().under(paths.PREFERENCES))
        total = catalog.count(index, Scope())
    preferences = [
        Preference(path=head.key, content=tokens.fit(text, 4000))
        for record in standing
        if (head := ws.history.current(record.path)) and (text := lookup.text(ws, head)) is not None
    ]
    today, yesterday = (_done_on(ws, date.today() - timedelta(ago)) for ago in (0, 1))
    return ContextResult(
        preferences=preferences,
        recent_files=list(map(listing.entry, recent)),
        file_count=total,
        activity=Activity(today=today, yesterday=yesterday),
    )


def _done_on(ws: Workspace, day: date) -> int:
    span = dates.parse_moment(day, end_of_day=False), dates.parse_moment(day)
    query = f"SELECT count(*) FROM ({AUDIT}) WHERE time BETWEEN ? AND ?"
    return int(ws.history.db.execute(query, span).fetchone()[0])


def _type_name(value: Any) -> str:
    if isinstance(value, str) and len(value) < 40 and dates.parse_day(value):
        return "date"
    return "null" if value is None else _TYPES.get(type(value), "string")
