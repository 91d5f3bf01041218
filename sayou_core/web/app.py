"""The console's routes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from starlette.applications import Starlette
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from sayou_core.sync import modes
from sayou_core.web import changes, graphs, notes, timeline, upkeep
from sayou_core.web.guard import Access, Guard
from sayou_core.web.scanner import Scanner
from sayou_core.web.visit import SOURCE, Console, nowhere
from sayou_core.workspace.core import Workspace

_PAGES = {
    "GET /": notes.search,
    "GET /results": notes.results,
    "GET /branch": notes.branch,
    "GET /note": notes.note,
    "GET /raw": notes.raw,
    "GET /history": notes.history,
    "GET /edit": changes.edit,
    "POST /edit": changes.save,
    "POST /restore": changes.restore,
    "GET /forget": changes.preview,
    "POST /forget": changes.forget,
    "GET /deleted": changes.deleted,
    "GET /sessions": timeline.sessions,
    "GET /graph": graphs.page,
    "GET /picture": graphs.picture,
    "POST /relate": graphs.relate,
    "POST /unrelate": graphs.unrelate,
    "GET /stale": upkeep.stale,
    "POST /confirm": upkeep.confirm,
    "GET /sync": upkeep.status,
    "POST /sync": upkeep.sync,
    "POST /resolve": upkeep.resolve,
    "GET /{other:path}": nowhere,
}


@contextmanager
def opened(watched: Workspace, access: Access) -> Iterator[ASGIApp]:
    """`watched` is left to look for hand edits. The pages get a connection of their own."""
    scanner, settings = Scanner(watched), watched.settings
    with Workspace(settings, source=SOURCE, scans=False, sync_mode=modes.of(settings)) as ws:
        console = Console(ws, scanner, access.base)
        static = Mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
        routes = [
            Route(key.split()[1], console.endpoint(page), methods=key.split()[:1])
            for key, page in _PAGES.items()
        ]
        yield Guard(Starlette(routes=[static, *routes]), access)
