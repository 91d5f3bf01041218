"""Recording what a note's files hold, and listing the notes whose files have moved on."""

from __future__ import annotations

import re
import sqlite3
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from sayou_core.errors import ConflictError, InvalidInputError, SayouError
from sayou_core.search import catalog, file_hashes
from sayou_core.search.catalog import IndexedNote, Scope
from sayou_core.store.change import ANNOTATES, Change, canonical
from sayou_core.text import edits, record
from sayou_core.workspace import lookup
from sayou_core.workspace import write as writing
from sayou_core.workspace.core import Workspace, operation
from sayou_core.workspace.project_dir import ABSENT, GONE, ProjectDir
from sayou_core.workspace.record_results import ConfirmResult, StaleNote, StaleResult
from sayou_core.workspace.results import WriteResult

FAILURES = (SayouError, sqlite3.Error, OSError)  # inside an operation, not yet a StoreError


@operation
def write(
    ws: Workspace,
    /,
    path: str,
    content: str | bytes,
    place: ProjectDir | None = None,
    **options: Any,
) -> WriteResult:
    """`writing.write`, which also anchors a note that has `files:`, in `place` or else here.

    Adding to a note does not vouch for the rest of it, so an append keeps the hashes that it had.
    """
    before = ws.history.last_seq()
    written = writing.write(ws, path, content, **options)
    with suppress(
        *FAILURES
    ):  # the write is done, and must not read as failed; `anchor_new` follows up
        head = ws.history.current(written["path"])
        if not (head and re.search(r"(?i)files\W{0,9}:", lookup.text(ws, head) or "")):
            return written  # without waiting for the index
        for note in _naming_files(ws, Scope().at(head.key)):
            place = place or ProjectDir.here(ws.settings.home)
            afresh = head.seq > before and not options.get("append")
            hashes = _anchor(ws, note, place, afresh=afresh)
            if missing := [name for name, found in hashes.items() if found == ABSENT]:
                written.setdefault("warnings", []).append(
                    f"`files` names {', '.join(missing[:5])}, which is not in {place.root}; "
                    "give paths from the repository's root"
                )
    return written


@operation
def anchor_new(ws: Workspace, place: ProjectDir, seconds: float = 1) -> None:
    """Anchor the notes that got their `files:` by hand or by import, to the files as they are."""
    loose = Scope().where("n.id IN (SELECT note FROM cues WHERE is_loose)")
    deadline = time.monotonic() + seconds
    with suppress(*FAILURES):  # nobody asked for this, and the next look tries again
        for note in _naming_files(ws, loose.visible_to(place.project)):
            if time.monotonic() < deadline:
                _anchor(ws, note, place, afresh=False)


@operation
def stale(ws: Workspace, place: ProjectDir, *, sessions: bool = True) -> StaleResult:
    """The standing notes whose files have changed or gone: saved ones first, then the newest."""
    anchor_new(ws, place, float("inf"))
    scope = Scope().valid().visible_to(place.project).where("? OR NOT n.is_session", sessions)
    anchored = scope.where("n.id IN (SELECT id FROM details WHERE anchors NOT NULL)")
    with ws.searching() as index:
        found = catalog.notes(index, anchored, "n.is_session OR n.is_fix, n.time DESC, n.path")
    notes = [
        StaleNote(
            id=note.ident,
            path=note.path,
            title=note.title,
            date=note.date,
            is_session=bool(note.is_session),
            stale=list(moved),
            gone=[name for name, how in moved.items() if how == GONE],
        )
        for note in found
        if (moved := place.stale(note))
    ]
    return StaleResult(project=place.project, total=len(notes), notes=notes)


@operation
def confirm(ws: Workspace, name: str, place: ProjectDir) -> ConfirmResult:
    """Say that the note with this id or path is true of its files as they are now."""
    note = lookup.note(ws, name, place.project)
    project, known = note.anchors
    if note.superseded_by:
        raise InvalidInputError(
            f"{name} is superseded by {note.superseded_by}. If it holds again, correct that one."
        )
    if not known:
        raise InvalidInputError(f"{note.path} names no files. Add `files:` to its frontmatter.")
    if project not in (None, place.project):
        raise InvalidInputError(f"The files of {note.path} are in {project}. Confirm it there.")
    hashes, was = _current(known, place), place.stale(note)
    if unread := [name for name in known if name not in hashes]:
        raise InvalidInputError(f"{unread[0]} cannot be read. Check its permissions.")
    with ws.writing(note.path):
        head = lookup.current(ws, note.path)
        if head.version != note.version:
            raise ConflictError(f"{note.path} has just changed. Read it, and confirm it again.")
        if hashes != known:
            _rehash(ws, head, note, place, hashes)
    gone = [name for name, found in hashes.items() if found == ABSENT]
    return ConfirmResult(
        id=note.ident, path=note.path, files=list(known), was_stale=list(was), gone=gone
    )


def _naming_files(ws: Workspace, scope: Scope) -> list[IndexedNote]:
    with ws.searching() as index:
        return [n for n in catalog.notes(index, scope) if n.anchors.hashes and not n.is_session]


def _current(known: Mapping[str, str | None], place: ProjectDir) -> dict[str, str]:
    """Without the files that cannot be read just now."""
    return {name: found for name in known if (found := place.hash(name)) is not None}


def _anchor(ws: Workspace, note: IndexedNote, place: ProjectDir, *, afresh: bool) -> dict[str, str]:
    """Gives the hashes that it took. A shared note belongs to the first checkout with its files."""
    project, known = note.anchors
    if project not in (None, place.project):
        return {}
    taken = _current({n: h for n, h in known.items() if afresh or h is None}, place)
    is_ours = project or (taken and (any if afresh else all)(taken.values()))
    if is_ours and known | taken != known:
        with ws.writing(note.path):
            head = ws.history.current(note.path)
            if head and head.version == note.version:
                _annotate(ws, head, place, known | taken, head.time)
    return taken


def _rehash(
    ws: Workspace, head: Change, note: IndexedNote, place: ProjectDir, hashes: dict[str, str]
) -> None:
    """In the frontmatter where sayou wrote it, so that the hashes go wherever the file does."""
    written = re.search(r"(?m)^hashes: \{.*\}(?=\r?$)", lookup.text(ws, head) or "")
    new = record.line("hashes", hashes).rstrip()
    is_ours = "hashes" in note.frontmatter and not note.is_session
    if written and is_ours and written[0] != new:
        data = edits.replace(ws.history.read(head), written[0], new)
        ws.history.put(head.key, data, ws.stamp(), head.content_meta)
    else:
        # A session stays where it was among the sessions.
        _annotate(ws, head, place, hashes, head.time if note.is_session else None)


def _annotate(
    ws: Workspace,
    head: Change,
    place: ProjectDir,
    hashes: Mapping[str, str | None],
    moment: int | None,
) -> None:
    """Beside the bytes, which are the user's. It makes no version."""
    found = canonical({"project": place.project, "hashes": hashes})
    meta = {**head.content_meta, file_hashes.META: found, ANNOTATES: head.version_id}
    ws.history.put(head.key, ws.history.read(head), ws.stamp(time=moment), meta)
