"""What every page has: its arguments, the templates, the frame around it, and its errors."""

from __future__ import annotations

import json
import secrets
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

import jinja2
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from sayou_core import errors
from sayou_core.sync import conflicts
from sayou_core.system import request_body
from sayou_core.text import paths
from sayou_core.web import wording
from sayou_core.web.scanner import Scanner
from sayou_core.workspace.console import browse
from sayou_core.workspace.core import Workspace

SOURCE = "web"
BRANCH_SIZE = 50
_MAX_FORM_BYTES = 32 * 1024 * 1024
_TOO_LARGE = "That is too large to send. Edit the file itself."
_KEPT_NOTICES = 50
_FAILURES = (
    (errors.NotFoundError, 404, "Not found"),
    ((errors.ConflictError, errors.AlreadyExistsError), 409, "Nothing was changed"),
    (errors.InvalidInputError, 400, "That cannot be done"),
    (errors.RemoteError, 502, "The remote failed"),
    (errors.SayouError, 500, "The store failed"),
)


class Notice(NamedTuple):
    text: str
    is_warning: bool


class Console:
    def __init__(self, ws: Workspace, scanner: Scanner, base: str) -> None:
        self.ws = ws
        self._scanner = scanner
        self.base = base
        # Kept here and named in the URL, so that no link can put words in the console's mouth.
        self.notices: dict[str, Notice] = {}
        self.templates = jinja2.Environment(
            loader=jinja2.PackageLoader("sayou_core.web"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self.templates.globals |= {"url": self.url, "workspace": ws.settings.workspace}
        self.templates.filters |= wording.FILTERS
        for name in self.templates.list_templates():
            self.templates.get_template(name)

    def url(self, page: str = "", /, **arguments: object) -> str:
        query = urlencode({k: v for k, v in arguments.items() if v}, safe="/", errors="replace")
        return f"{self.base}/{page}{'?' * bool(query)}{query}"

    def endpoint(
        self, page: Callable[[Visit], Response]
    ) -> Callable[[Request], Awaitable[Response]]:
        def answer(visit: Visit, only_reads: bool) -> Response:
            try:
                later = self._scanner.scan_or_put_off()
                # As one operation, a page asks a team's database once what is new.
                response = self.ws.run(lambda: page(visit)) if only_reads else page(visit)
                response.background = later
                return response
            except errors.SayouError as error:
                return visit.failure(error)

        async def handle(request: Request) -> Response:
            body = await request_body.bounded(request, _MAX_FORM_BYTES, _TOO_LARGE).body()
            fields = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
            given = ImmutableMultiDict([*request.query_params.multi_items(), *fields])
            is_script = request.headers.get("accept") == "application/json"
            return await run_in_threadpool(
                answer, Visit(self, given, is_script), request.method != "POST"
            )

        return handle


class Visit:
    """One request."""

    def __init__(
        self, console: Console, given: ImmutableMultiDict[str, str], is_script: bool
    ) -> None:
        self.ws = console.ws
        self.url = console.url
        self.given = given
        self._console = console
        self._is_script = is_script

    def text(self, name: str) -> str:
        return self.given.get(name, "")

    def number(self, name: str, default: int = 0) -> int:
        text = self.text(name).strip() or str(default)
        if not (text.isascii() and text.isdigit() and len(text) < 10):
            raise errors.InvalidInputError(f"{name} is {text[:40]!r}. Give a whole number.")
        return int(text)

    def fragment(self, template: str, status: int = 200, /, **values: Any) -> Response:
        text = self._console.templates.get_template(f"{template}.html").render(values)
        return HTMLResponse(text.encode(errors="replace"), status)

    def page(self, template: str, status: int = 200, /, at: str = "", **values: Any) -> Response:
        """In the frame, with the tree open down to the path `at`, or else to the projects."""
        parts = (at or paths.project_folder("")).split("/")
        folders = ["/".join(parts[:depth]) for depth in range(len(parts))]
        tree = {folder: browse.branch(self.ws, folder, BRANCH_SIZE, at) for folder in folders}
        in_conflict = [conflict["path"] for conflict in conflicts.unresolved(self.ws)]
        frame = {
            "tree": tree,
            "at": at,
            "conflict_count": len(in_conflict),
            "has_conflict": at in in_conflict,
            "notice": self._console.notices.pop(self.text("said"), None),
        }
        return self.fragment(template, status, **frame | values)

    def json(self, value: object, status: int = 200) -> Response:
        return Response(json.dumps(value), status, media_type="application/json")

    def done(self, words: str, page: str, /, is_warning: bool = False, **where: object) -> Response:
        """Go on to a page, which says what was done."""
        notices, key = self._console.notices, secrets.token_hex(4)
        notices[key] = Notice(words, is_warning)
        for old in list(notices)[:-_KEPT_NOTICES]:
            notices.pop(old, None)
        address = self.url(page, **where, said=key)
        return self.json({"next": address}) if self._is_script else RedirectResponse(address, 303)

    def failure(self, error: errors.SayouError) -> Response:
        status, title = next(each[1:] for each in _FAILURES if isinstance(error, each[0]))
        if self._is_script:
            return self.json({"error": str(error)}, status)
        values = {"title": title, "message": str(error)}
        if not isinstance(error, errors.StoreError):
            try:
                return self.page("failure", status, **values)
            except errors.StoreError:
                pass  # the frame needs the store, and the message does not
        frame: dict[str, Any] = {"tree": {}, "at": "", "conflict_count": 0, "notice": None}
        return self.fragment("failure", status, **frame, **values)

    @property
    def path(self) -> str:
        return paths.file_path(self.text("path"))


def nowhere(visit: Visit) -> Response:
    raise errors.NotFoundError("The console has no such page. Search for what you need.")
