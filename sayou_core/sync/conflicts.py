"""Overlapping edits that wait for a person's choice."""

from __future__ import annotations

from typing import Literal, TypedDict

from sayou_core.errors import ConflictError, InvalidInputError
from sayou_core.store.change import FILE, MERGE, Change
from sayou_core.sync import diff3
from sayou_core.sync.merge import CONFLICT, WHOLE
from sayou_core.sync.results import Conflict
from sayou_core.text import dates
from sayou_core.text.decode import decode, encoding_of
from sayou_core.workspace import lookup
from sayou_core.workspace.core import Workspace, operation

Choice = Literal["first", "second", "both"]


class Sides(TypedDict):
    """The whole note as it would be with each choice. None for what is not text."""

    first: str | None
    second: str | None


@operation
def unresolved(ws: Workspace) -> list[Conflict]:
    return [
        Conflict(
            path=head.key,
            kind=head.kind,
            is_marked=head.meta.get(CONFLICT) != WHOLE,
            version_number=head.version,
            updated_at=dates.iso(head.time),
        )
        for head in _open(ws)
    ]


@operation
def sides(ws: Workspace, path: str) -> Sides:
    head = _find(ws, path)
    if head.kind == FILE and lookup.text(ws, head) is None:
        return Sides(first=None, second=None)
    return Sides(
        first=decode(_chosen(ws, head, "first")), second=decode(_chosen(ws, head, "second"))
    )


@operation
def resolve(ws: Workspace, path: str, keep: Choice) -> None:
    """Editing the marks away does the same."""
    with ws.writing(*[path] * (_find(ws, path).kind == FILE)):
        head = _find(ws, path)
        side = _whole_side(ws, head, keep) if head.meta.get(CONFLICT) == WHOLE else head
        meta = side.content_meta | {k: side.meta[k] for k in ("ttl", "expires") if k in side.meta}
        ws.history.put(head.key, _chosen(ws, head, keep), ws.stamp(), meta, head.kind)


def _open(ws: Workspace) -> list[Change]:
    """The heads that are still in conflict, wherever they have moved to."""
    history = ws.history
    rows = history.db.execute(  # with DISTINCT, SQLite would read every change in order of keys
        f"SELECT kind, key FROM changes WHERE source = '{MERGE}'"
        f" AND json_extract(meta, '$.{CONFLICT}') NOT NULL"
    )
    waiting = list(keys := set(rows))
    while waiting:
        kind, key = waiting.pop()
        moves = {
            (kind, c.meta["moved_to"]) for c in history.of_key(key, kind) if "moved_to" in c.meta
        }
        waiting += moves - keys
        keys |= moves
    heads = filter(None, (history.current(key, kind) for kind, key in sorted(keys)))
    return [
        head
        for head in heads
        if head.meta.get(CONFLICT) == WHOLE or diff3.has_marks(decode(history.read(head)))
    ]


def _find(ws: Workspace, path: str) -> Change:
    for head in _open(ws):
        if head.key == path:
            return head
    raise ConflictError(f"{path} has no conflict. `sayou sync conflicts` lists those that do.")


def _chosen(ws: Workspace, head: Change, keep: Choice) -> bytes:
    if head.meta.get(CONFLICT) == WHOLE:
        return ws.history.read(_whole_side(ws, head, keep))
    encoding = encoding_of(data := ws.history.read(head))
    text = data.decode(encoding, "replace")
    mark = "\ufeff" * text.startswith("\ufeff")
    text = diff3.choose(text.removeprefix(mark), first=keep != "second", second=keep != "first")
    return (mark + text).encode(encoding, "replace")


def _whole_side(ws: Workspace, head: Change, keep: Choice) -> Change:
    if keep == "both":
        raise InvalidInputError(f"{head.key} is not text, so keep the first or the second.")
    shown = ws.history.content_key(head)
    others = (c for c in ws.history.ancestry(head) if c.content)
    first = next((c for c in others if ws.history.content_key(c) != shown), head)
    return first if keep == "first" else head
