"""The pages that edit, forget and restore notes."""

from __future__ import annotations

from typing import Any

from starlette.responses import Response

from sayou_core.errors import ConflictError, InvalidInputError, SayouError, StoreError
from sayou_core.sessions.notes import pending
from sayou_core.store.content import digest
from sayou_core.text import paths
from sayou_core.text.plural import counted
from sayou_core.web import diffs
from sayou_core.web.visit import Visit
from sayou_core.workspace import forget as forgetting
from sayou_core.workspace import write
from sayou_core.workspace.console import browse, note_page
from sayou_core.workspace.console.note_page import Draft
from sayou_core.workspace.record_results import ForgottenNote

_LISTED = 200


def edit(visit: Visit) -> Response:
    path = visit.text("path") and visit.path
    return _editor(visit, 200, path, note_page.draft(visit.ws, path) if path else Draft("", 0))


def save(visit: Visit) -> Response:
    """Whatever goes wrong, the answer still holds what was typed."""
    if "text" not in visit.given:
        raise InvalidInputError("No text was sent, so nothing was saved. Open the editor again.")
    path, mine = visit.text("path"), Draft(visit.text("text"), visit.number("version"))
    if visit.given.get("over", path) != path:  # a new note, sent elsewhere after it met another
        mine = mine._replace(version=0)
    if not mine.version and path.strip() and "." not in paths.filename(path):
        path = f"{path.strip()}.md"
    is_new = not mine.version
    try:
        try:
            written = note_page.save(visit.ws, path, mine.text, mine.version)
        except ConflictError:
            theirs = note_page.draft(visit.ws, path)
            diff = diffs.between(theirs.text, mine.text)
            # Saving again is a choice, made with that version in view.
            again = Draft(mine.text, theirs.version)
            return _editor(visit, 409, path, again, diff=diff, is_new=is_new)
    except StoreError:
        raise  # the editor's script shows it, and stays where it is
    except SayouError as error:
        return _editor(visit, 400, path, mine, problem=str(error), is_new=is_new)
    warnings = written.get("warnings", [])
    is_same = written["version_number"] == mine.version
    said = "Nothing had changed" if is_same else f"Saved as version {written['version_number']}"
    words = "; ".join([said, *warnings]) + "."
    return visit.done(words, "note", bool(warnings), path=written["path"])


def _editor(visit: Visit, status: int, path: str, draft: Draft, **state: Any) -> Response:
    state = {"diff": None, "problem": None, "is_new": not draft.version} | state
    at = "" if state["is_new"] or state["problem"] else paths.file_path(path)
    return visit.page("edit", status, at=at, path=path, draft=draft, **state)


def restore(visit: Visit) -> Response:
    chosen = visit.given.getlist("path")
    if not chosen:
        return visit.done("Nothing was chosen. Tick the notes to restore.", "deleted", True)
    version = visit.number("version") or None
    written = [write.restore(visit.ws, path, version) for path in chosen]
    if len(written) > 1:
        return visit.done(f"Restored {counted(len(written), 'note')}.", "deleted")
    words = f"Restored as version {written[0]['version_number']}."
    return visit.done(words, "note", path=written[0]["path"])


def deleted(visit: Visit) -> Response:
    start = visit.number("start")
    total, found = browse.deleted(visit.ws, start, _LISTED)
    return visit.page("deleted", total=total, deletions=found, start=start, size=_LISTED)


def preview(visit: Visit, status: int = 200) -> Response:
    which = _which(visit)
    notes = _matching(visit, which) if which else None
    return visit.page(
        "forget",
        status,
        at=which.get("name", ""),
        asked={name: visit.text(name) for name in ("path", "project", "session", "days")},
        projects=[name for name, _ in browse.projects(visit.ws)],
        notes=notes,
        listed=_LISTED,
        seen=_fingerprint(notes or []),
        has_changed=status == 409,
    )


def forget(visit: Visit) -> Response:
    """Only what the preview counted, less what was unticked there."""
    which = _which(visit)
    notes = _matching(visit, which)
    if _fingerprint(notes) != visit.text("seen"):
        return preview(visit, 409)
    spared = {note["path"] for note in notes[:_LISTED]} - set(visit.given.getlist("chosen"))
    done = forgetting.forget(visit.ws, only={note["path"] for note in notes} - spared, **which)
    return visit.done(f"Forgot {counted(done['total'], 'note')}.", "deleted")


def _which(visit: Visit) -> dict[str, Any]:
    if visit.text("path"):
        return {"name": visit.path}
    which: dict[str, Any] = {n: visit.text(n) for n in ("project", "session") if visit.text(n)}
    return which | ({"older_than_days": visit.number("days")} if visit.text("days") else {})


def _matching(visit: Visit, which: dict[str, Any]) -> list[ForgottenNote]:
    if "name" not in which:
        pending.finish_pending(visit.ws.settings.home)  # or what waits there would be back soon
    return forgetting.forget(visit.ws, dry_run=True, **which)["notes"]


def _fingerprint(notes: list[ForgottenNote]) -> str:
    return digest("\n".join(note["path"] for note in notes).encode())
