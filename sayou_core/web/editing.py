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
from sayou_core.web.page_request import PageRequest
from sayou_core.workspace import forget, write
from sayou_core.workspace.console import browse, note_page
from sayou_core.workspace.console.note_page import Draft
from sayou_core.workspace.record_results import ForgottenNote

_LISTED = 200


def edit(request: PageRequest) -> Response:
    path = request.text("path") and request.path
    return _editor(request, 200, path, note_page.draft(request.ws, path) if path else Draft("", 0))


def save(request: PageRequest) -> Response:
    """Save the editor's text. If that fails, the response keeps the text so that it is not lost."""
    if "text" not in request.params:
        raise InvalidInputError("No text was sent, so nothing was saved. Open the editor again.")
    path, mine = request.text("path"), Draft(request.text("text"), request.number("version"))
    # A new note collided with an existing one (`over`), and the user has now chosen another path.
    # The version in the form belongs to that other note.
    if request.params.get("over", path) != path:
        mine = mine._replace(version=0)
    if not mine.version and path.strip() and "." not in paths.filename(path):
        path = f"{path.strip()}.md"
    is_new = not mine.version
    try:
        try:
            written = note_page.save(request.ws, path, mine.text, mine.version)
        except ConflictError:
            theirs = note_page.draft(request.ws, path)
            diff = diffs.between(theirs.text, mine.text)
            # The user now sees the newer version, so their next save may replace it.
            again = Draft(mine.text, theirs.version)
            return _editor(request, 409, path, again, diff=diff, is_new=is_new)
    except StoreError:
        # The editor's script shows this error without leaving the page.
        raise
    except SayouError as error:
        return _editor(request, 400, path, mine, problem=str(error), is_new=is_new)
    warnings = written.get("warnings", [])
    is_same = written["version_number"] == mine.version
    outcome = "Nothing had changed" if is_same else f"Saved as version {written['version_number']}"
    message = "; ".join([outcome, *warnings]) + "."
    return request.redirect(message, "note", bool(warnings), path=written["path"])


def _editor(request: PageRequest, status: int, path: str, draft: Draft, **state: Any) -> Response:
    state = {"diff": None, "problem": None, "is_new": not draft.version} | state
    current_path = "" if state["is_new"] or state["problem"] else paths.file_path(path)
    return request.page("edit", status, current_path=current_path, path=path, draft=draft, **state)


def restore(request: PageRequest) -> Response:
    chosen = request.params.getlist("path")
    if not chosen:
        return request.redirect("Nothing was chosen. Tick the notes to restore.", "deleted", True)
    version = request.number("version") or None
    written = [write.restore(request.ws, path, version) for path in chosen]
    warnings = [warning for result in written for warning in result.get("warnings", ())]
    if len(written) > 1:
        message = "; ".join([f"Restored {counted(len(written), 'note')}", *warnings]) + "."
        return request.redirect(message, "deleted", bool(warnings))
    (restored,) = written
    message = "; ".join([f"Restored as version {restored['version_number']}", *warnings]) + "."
    return request.redirect(message, "note", bool(warnings), path=restored["path"])


def deleted(request: PageRequest) -> Response:
    start = request.number("start")
    total, found = browse.deleted(request.ws, start, _LISTED)
    return request.page("deleted", total=total, deletions=found, start=start, size=_LISTED)


def preview(request: PageRequest, status: int = 200) -> Response:
    criteria = _criteria(request)
    notes = _matching(request, criteria) if criteria else None
    return request.page(
        "forget",
        status,
        current_path=criteria.get("name", ""),
        asked={name: request.text(name) for name in ("path", "project", "session", "days")},
        projects=[name for name, _ in browse.projects(request.ws)],
        notes=notes,
        listed=_LISTED,
        seen=_fingerprint(notes or []),
        has_changed=status == 409,
    )


def forget_notes(request: PageRequest) -> Response:
    """Delete the notes that the preview showed, except those that the user unticked."""
    criteria = _criteria(request)
    notes = _matching(request, criteria)
    if _fingerprint(notes) != request.text("seen"):
        return preview(request, 409)
    spared = {note["path"] for note in notes[:_LISTED]} - set(request.params.getlist("chosen"))
    done = forget.forget(request.ws, only={note["path"] for note in notes} - spared, **criteria)
    return request.redirect(f"Forgot {counted(done['total'], 'note')}.", "deleted")


def _criteria(request: PageRequest) -> dict[str, Any]:
    if request.text("path"):
        return {"name": request.path}
    criteria: dict[str, Any] = {
        n: request.text(n) for n in ("project", "session") if request.text(n)
    }
    return criteria | ({"older_than_days": request.number("days")} if request.text("days") else {})


def _matching(request: PageRequest, criteria: dict[str, Any]) -> list[ForgottenNote]:
    if "name" not in criteria:
        # Summarise unfinished sessions first, or their notes would appear after the deletion.
        pending.finish_pending(request.ws.settings.home)
    return forget.forget(request.ws, dry_run=True, **criteria)["notes"]


def _fingerprint(notes: list[ForgottenNote]) -> str:
    """A hash of the previewed paths, to detect that another set of notes matches by now."""
    return digest("\n".join(note["path"] for note in notes).encode())
