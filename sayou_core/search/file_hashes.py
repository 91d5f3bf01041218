"""The files that a note is about, and what they held when it was written."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, NamedTuple

from sayou_core.store.change import Change
from sayou_core.store.history import History
from sayou_core.text import paths

if TYPE_CHECKING:
    from sayou_core.text.note import Note


META = "anchors"  # the key in a change's `meta`, for a note whose bytes are not ours to change


class Anchors(NamedTuple):
    project: str | None  # whose files they are
    hashes: dict[str, str | None]  # None until it is looked at; empty if there was no such file


def of(history: History, change: Change, note: Note) -> Anchors:
    """Hashes taken for these very bytes outrank the frontmatter's, and those an older version's."""
    known: dict[str, Any] = {"project": note.repository, "hashes": note.hashes}
    lineage = [change] if paths.is_session(change.key) else history.ancestry(change)
    if marked := [each for each in lineage if META in each.meta]:
        same = [each for each in marked if each.content == change.content]
        if same or not note.hashes:
            known = _parsed((same or marked)[0].meta[META]) or known
    hashes = {name: known["hashes"].get(name) for name in note.files}
    return Anchors(paths.project_of(change.key) or known.get("project"), hashes)


def _parsed(text: str) -> dict[str, Any] | None:
    """It may have come from another copy, and must not be able to stop the index."""
    try:
        found = json.loads(text)
        hashes = {name: str(value) for name, value in found["hashes"].items()}
        return {"project": str(found["project"]), "hashes": hashes}
    except (ValueError, TypeError, KeyError, AttributeError):
        return None
