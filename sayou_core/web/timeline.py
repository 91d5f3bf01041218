"""A project's sessions: the note that each left, and what it was told."""

from __future__ import annotations

import re
from typing import NamedTuple

from starlette.responses import Response

from sayou_core.capture.journal import Journal
from sayou_core.search.catalog import IndexedNote
from sayou_core.sessions.inject import why
from sayou_core.system import projects
from sayou_core.text import dates
from sayou_core.web.visit import Visit
from sayou_core.workspace.console import browse, note_page
from sayou_core.workspace.core import Workspace, operation
from sayou_core.workspace.record_results import ToldSession

_PAGE = 20
_STATE = re.compile(r"(?m)^- (Outcome|Left failing|Unfinished): (.*)")


class Entry(NamedTuple):
    time: int
    session: str
    note: IndexedNote | None
    told: ToldSession | None  # only on the machine where it ran, and for some weeks
    state: list[tuple[str, str]]  # from its note: how it ended


def sessions(visit: Visit) -> Response:
    known = [name for name, _ in browse.projects(visit.ws)]
    here = projects.here(visit.ws.settings.home)
    project = visit.text("project") or (here if here in known or not known else known[0])
    start, only = visit.number("start"), visit.text("session")
    entries = _one(visit.ws, only) if only else _entries(visit.ws, project, start, _PAGE + 1)
    logs = [entry.told for entry in entries[:_PAGE] if entry.told]
    quoted = {item["path"] for log in logs for each in log["told"] for item in each["items"]}
    return visit.page(
        "sessions",
        project=project,
        projects=list(dict.fromkeys([*known, project])),
        entries=entries[:_PAGE],
        only=only,
        costs=[log["tokens"] for log in logs],
        titles=browse.titles_of(visit.ws, filter(None, quoted)),
        start=start,
        size=_PAGE,
        has_more=len(entries) > _PAGE,
    )


@operation
def _entries(ws: Workspace, project: str, start: int, limit: int) -> list[Entry]:
    """A session may have a note, a log of what it was told, or both."""
    logs = {s["session"]: s for s in why.sessions(ws, project, limit=start + limit)["sessions"]}
    noted = [log["note"] for log in logs.values() if log["note"]]
    entries = []
    for note in browse.sessions(ws, project, start + limit, noted):
        session = note.header.text("session")
        entries.append(Entry(note.time, session, note, logs.pop(session, None), []))
    entries += [
        Entry(dates.parse_moment(log["active_at"]), session, None, log, [])
        for session, log in logs.items()
    ]
    entries.sort(key=lambda entry: -entry.time)
    return [_completed(ws, entry) for entry in entries[start : start + limit]]


@operation
def _one(ws: Workspace, session: str) -> list[Entry]:
    if note := browse.session_note(ws, session):
        return [_completed(ws, Entry(note.time, session, note, None, []))]
    log = _log(ws, session)
    return [Entry(dates.parse_moment(log["active_at"]), session, None, log, [])] if log else []


def _log(ws: Workspace, session: str) -> ToldSession | None:
    journal = Journal(ws.settings.home, session)
    return why.sessions(ws, "", session=journal.id)["sessions"][0] if journal.about() else None


def _completed(ws: Workspace, entry: Entry) -> Entry:
    if not entry.note:
        return entry
    # An edit brings an old session's note to the top, but not its log.
    told = entry.told or _log(ws, entry.session)
    head = (note_page.content(ws, entry.note.path)[2] or "").split("\n## ", 2)[:2]
    return entry._replace(told=told, state=_STATE.findall("\n".join(head))[:4])
