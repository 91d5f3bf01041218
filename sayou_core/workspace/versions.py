"""Listing a file's versions, and comparing two of them."""

from __future__ import annotations

from sayou_core.text import dates
from sayou_core.text.diff import unified
from sayou_core.workspace import arguments, lookup
from sayou_core.workspace.core import Workspace, operation
from sayou_core.workspace.results import DiffResult, HistoryResult, Version


@operation
def history(ws: Workspace, path: str, *, limit: int = 20) -> HistoryResult:
    head = lookup.head(ws, path)
    changes = lookup.versions(ws, head)
    listed = [
        Version(
            version_number=change.version,
            version_id=change.version_id,
            size_bytes=ws.history.content.size(ws.history.content_key(change)),
            content_hash=ws.history.content_key(change),
            created_by=change.author,
            created_at=dates.iso(change.time),
            source=change.source,
            path=change.key,
        )
        for change in changes[: arguments.whole_number("limit", limit)]
    ]
    return HistoryResult(
        path=head.key, total=len(changes), versions=listed, deleted=not head.content
    )


@operation
def diff(ws: Workspace, path: str, version_a: int, version_b: int) -> DiffResult:
    path = lookup.head(ws, path).key
    a, b = (lookup.version(ws, path, number) for number in (version_a, version_b))
    old, new = ws.history.read(a), ws.history.read(b)
    old_text, new_text = lookup.text(ws, a), lookup.text(ws, b)
    old_label, new_label = f"{path} (v{version_a})", f"{path} (v{version_b})"
    if old_text is None or new_text is None:
        text = "" if old == new else f"Binary files {old_label} and {new_label} differ\n"
    else:
        text = unified(old_text, new_text, old_label, new_label)
    return DiffResult(
        path=path, version_a=version_a, version_b=version_b, diff=text, has_changes=old != new
    )
