"""Who did what to which file, and when."""

from __future__ import annotations

from datetime import date

from sayou_core.errors import InvalidInputError
from sayou_core.store.change import ANNOTATES, FILE
from sayou_core.text import dates, paths
from sayou_core.workspace import arguments
from sayou_core.workspace.core import Workspace, operation
from sayou_core.workspace.results import AuditEntry, AuditResult

ACTIONS = ("write", "delete", "move", "copy")

# One row for each action on a file. A move is stored as two changes, and only the one at the new
# path is listed. Changes that only add metadata are left out.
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
