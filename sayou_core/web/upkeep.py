"""The pages for what needs a person: stale notes, sync and its conflicts."""

from __future__ import annotations

from starlette.responses import Response

from sayou_core.errors import ConflictError, InvalidInputError, RemoteError
from sayou_core.opener import open_workspace
from sayou_core.sync import conflicts, syncing
from sayou_core.system import projects
from sayou_core.text.plural import counted
from sayou_core.web import diffs
from sayou_core.web.visit import SOURCE, Visit
from sayou_core.workspace import anchors
from sayou_core.workspace.console import browse, note_page
from sayou_core.workspace.core import Workspace, operation
from sayou_core.workspace.project_dir import ProjectDir

_LISTED = 100  # stale notes of one project
_COMPARED = 10  # conflicts
_CHOICES: dict[str, conflicts.Choice] = {"first": "first", "second": "second", "both": "both"}


def stale(visit: Visit) -> Response:
    ws, chosen = visit.ws, visit.text("project")
    # Every session that touched a file goes stale with it, so they are shown only on request.
    with_sessions = bool(chosen and visit.text("sessions"))
    here = projects.here(ws.settings.home)
    names = [chosen] if chosen else dict.fromkeys([here, *browse.anchored_projects(ws)])
    places = {name: ProjectDir.of(ws.settings.home, name) for name in names}
    found = [anchors.stale(ws, p, sessions=with_sessions) for p in places.values() if p]
    return visit.page(
        "stale",
        project=chosen,
        projects=[name for name, _ in browse.projects(ws)],
        with_sessions=with_sessions,
        groups=[group for group in found if group["total"]],
        elsewhere=[name for name, place in places.items() if not place],
        listed=_LISTED,
    )


def confirm(visit: Visit) -> Response:
    if not (place := note_page.place_of(visit.ws, visit.path)):
        raise InvalidInputError(
            f"The files of {visit.path} are not here. Confirm it where they are."
        )
    done = anchors.confirm(visit.ws, visit.path, place)
    words = "Confirmed against its files as they are now."
    words += "".join(f" {name} is gone, so it is no longer watched." for name in done["gone"])
    if visit.text("back") == "stale":
        return visit.done(
            words, "stale", project=visit.text("project"), sessions=visit.text("sessions")
        )
    return visit.done(words, "note", path=visit.path)


def status(visit: Visit) -> Response:
    state = syncing.status(visit.ws)
    compared = []
    for conflict in state["conflicts"][:_COMPARED]:
        sides = conflicts.sides(visit.ws, conflict["path"])
        first, second = sides["first"], sides["second"]
        diff = None if first is None or second is None else diffs.between(first, second)
        compared.append((conflict, diff))
    return visit.page("sync", state=state, compared=compared)


def sync(visit: Visit) -> Response:
    # On a connection of its own, so that other pages do not wait for the network.
    with open_workspace(visit.ws.settings, SOURCE) as ws:
        try:
            done = syncing.sync(ws)
        except RemoteError as error:
            return visit.done(f"The sync failed. {error}", "sync", True)
    words = f"Pulled {counted(done['pulled'], 'change')}, pushed {done['pushed']:,}, "
    words += f"merged {done['merged']:,}." + "".join(f" Waiting: {text}" for text in done["late"])
    return visit.done(words, "sync", bool(done["problems"]))


def resolve(visit: Visit) -> Response:
    if not (keep := _CHOICES.get(visit.text("keep"))):
        raise InvalidInputError("Keep the first, the second or both.")
    path = visit.text("path")  # or a key, which is not spelled as a path is
    _resolve_as_seen(visit.ws, path, keep, visit.number("version"))
    return visit.done(f"Resolved {path}.", "sync")


@operation
def _resolve_as_seen(ws: Workspace, path: str, keep: conflicts.Choice, version: int) -> None:
    if any(c["path"] == path and c["version_number"] != version for c in conflicts.unresolved(ws)):
        raise ConflictError(f"{path} has changed since it was shown. Look at it again under Sync.")
    conflicts.resolve(ws, path, keep)
