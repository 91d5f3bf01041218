"""A note's anchors: the source files that it is about, and their hashes when it was written."""

import json
from typing import TYPE_CHECKING, Any, NamedTuple

from sayou_core.store.change import Change
from sayou_core.store.history import History
from sayou_core.text import paths

if TYPE_CHECKING:
    from sayou_core.text.note import Note


# sayou never rewrites a user's note, so it keeps such a note's hashes in the change's `meta`,
# under this key.
META = "anchors"


class Anchors(NamedTuple):
    project: str | None  # The files are in this project's checkout.
    # A hash is None if the file has not been hashed yet, and "" if the file did not exist.
    hashes: dict[str, str | None]


def of(history: History, change: Change, note: "Note") -> Anchors:
    """The anchors of one version of a note.

    The hashes come from the first of these that has any: the `meta` of a version with the same
    content, the note's frontmatter, and the `meta` of an older version.
    """
    known: dict[str, Any] = {"project": note.repository, "hashes": note.hashes}
    lineage = [change] if paths.is_session(change.key) else history.ancestry(change)
    if marked := [each for each in lineage if META in each.meta]:
        same = [each for each in marked if each.content == change.content]
        if same or not note.hashes:
            known = _parsed((same or marked)[0].meta[META]) or known
    hashes = {name: known["hashes"].get(name) for name in note.files}
    return Anchors(paths.project_of(change.key) or known.get("project"), hashes)


def _parsed(text: str) -> dict[str, Any] | None:
    """Gives None for malformed text, which sync can bring in and which must not stop indexing."""
    try:
        found = json.loads(text)
        hashes = {name: str(value) for name, value in found["hashes"].items()}
        return {"project": str(found["project"]), "hashes": hashes}
    except (ValueError, TypeError, KeyError, AttributeError):
        return None
