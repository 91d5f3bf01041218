"""Listing and resolving the conflicts that merges have left for a person to decide."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypedDict

from sayou_core.errors import ConflictError, InvalidInputError
from sayou_core.store.change import FILE, MERGE, Change, encoding_meta
from sayou_core.sync import diff3
from sayou_core.sync.merge import CONFLICT, WHOLE
from sayou_core.sync.results import Conflict
from sayou_core.text import dates
from sayou_core.text.decode import BOM, decode_stored, stored_encoding
from sayou_core.workspace import lookup
from sayou_core.workspace.core import Workspace, operation

Choice = Literal["first", "second", "both"]


class Sides(TypedDict):
    """The whole note as each choice would leave it. Both are None for a binary file."""

    first: str | None
    second: str | None


class _Resolution(NamedTuple):
    data: bytes
    source: Change  # The version whose encoding and other `meta` apply to `data`.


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
        for head in _heads_in_conflict(ws)
    ]


@operation
def sides(ws: Workspace, path: str) -> Sides:
    head = _find(ws, path)
    if head.kind == FILE and lookup.text(ws, head) is None:
        return Sides(first=None, second=None)
    first, second = _resolution(ws, head, "first"), _resolution(ws, head, "second")
    return Sides(
        first=decode_stored(first.data, ws.history.encoding(first.source)),
        second=decode_stored(second.data, ws.history.encoding(second.source)),
    )


@operation
def resolve(ws: Workspace, path: str, keep: Choice) -> None:
    """Write a new version with the chosen side. Editing the marks away has the same effect."""
    paths = [path] if _find(ws, path).kind == FILE else []
    with ws.writing(*paths):
        # Look again, since `writing` may have just taken in a hand edit or a teammate's write.
        head = _find(ws, path)
        data, source = _resolution(ws, head, keep)
        expiry = {name: source.meta[name] for name in ("ttl", "expires") if name in source.meta}
        meta = source.content_meta | expiry | encoding_meta(data, ws.history.encoding(source))
        ws.history.put(head.key, data, ws.stamp(), meta, head.kind)


def _heads_in_conflict(ws: Workspace) -> list[Change]:
    """Find the keys that ever had a conflict, follow their moves, and keep the unresolved."""
    history = ws.history
    # Duplicates are removed in Python, since DISTINCT would make SQLite read every change.
    rows = history.db.execute(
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
    return [head for head in heads if _is_unresolved(ws, head)]


def _is_unresolved(ws: Workspace, head: Change) -> bool:
    if head.meta.get(CONFLICT) == WHOLE:
        return True
    return diff3.has_marks(decode_stored(ws.history.read(head), ws.history.encoding(head)))


def _find(ws: Workspace, path: str) -> Change:
    for head in _heads_in_conflict(ws):
        if head.key == path:
            return head
    raise ConflictError(f"{path} has no conflict. `sayou sync conflicts` lists those that do.")


def _resolution(ws: Workspace, head: Change, keep: Choice) -> _Resolution:
    if head.meta.get(CONFLICT) == WHOLE:
        side = _whole_side(ws, head, keep)
        return _Resolution(ws.history.read(side), side)
    data = ws.history.read(head)
    encoding = stored_encoding(data, ws.history.encoding(head))
    text = data.decode(encoding, "replace")
    bom = BOM if text.startswith(BOM) else ""
    text = diff3.choose(text.removeprefix(bom), first=keep != "second", second=keep != "first")
    return _Resolution((bom + text).encode(encoding, "replace"), head)


def _whole_side(ws: Workspace, head: Change, keep: Choice) -> Change:
    """The chosen side of a conflict that could not be marked in the text.

    The head holds the second side. The first is its newest ancestor with different content.
    """
    if keep == "both":
        raise InvalidInputError(f"{head.key} is not text, so keep the first or the second.")
    shown = ws.history.content_key(head)
    others = (c for c in ws.history.ancestry(head) if c.content)
    first = next((c for c in others if ws.history.content_key(c) != shown), head)
    return first if keep == "first" else head
