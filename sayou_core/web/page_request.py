"""What all pages share: reading parameters, rendering in the layout, redirects and errors."""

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
from sayou_core.web import template_filters
from sayou_core.web.scanner import Scanner
from sayou_core.workspace.console import browse
from sayou_core.workspace.core import Workspace

SOURCE = "web"
MAX_FOLDER_ENTRIES = 50
_MAX_FORM_BYTES = 32 * 1024 * 1024
_TOO_LARGE = "That is too large to send. Edit the file itself."
_KEPT_NOTICES = 50
# Each kind of error with its HTTP status and page title. The first match applies.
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
    """The state that lasts across requests: the workspace, the templates and the notices."""

    def __init__(self, ws: Workspace, scanner: Scanner, base: str) -> None:
        self.ws = ws
        self._scanner = scanner
        self.base = base
        # A URL carries only a notice's key, so a crafted link cannot make the console show
        # arbitrary text.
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
        self.templates.filters |= template_filters.FILTERS
        for name in self.templates.list_templates():
            self.templates.get_template(name)

    def url(self, page: str = "", /, **arguments: object) -> str:
        query = urlencode({k: v for k, v in arguments.items() if v}, safe="/", errors="replace")
        return f"{self.base}/{page}?{query}" if query else f"{self.base}/{page}"

    def endpoint(
        self, page: Callable[[PageRequest], Response]
    ) -> Callable[[Request], Awaitable[Response]]:
        def answer(request: PageRequest, only_reads: bool) -> Response:
            try:
                later = self._scanner.scan_or_defer()
                # Running a whole page as one operation makes it poll a team's database only once.
                response = self.ws.run(lambda: page(request)) if only_reads else page(request)
                response.background = later
                return response
            except errors.SayouError as error:
                return request.failure(error)

        async def handle(http_request: Request) -> Response:
            body = await request_body.bounded(http_request, _MAX_FORM_BYTES, _TOO_LARGE).body()
            fields = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
            params = ImmutableMultiDict([*http_request.query_params.multi_items(), *fields])
            is_script = http_request.headers.get("accept") == "application/json"
            return await run_in_threadpool(
                answer, PageRequest(self, params, is_script), http_request.method != "POST"
            )

        return handle


class PageRequest:
    """One request to a page: its query and form parameters, and the ways to respond."""

    def __init__(
        self, console: Console, params: ImmutableMultiDict[str, str], is_script: bool
    ) -> None:
        self.ws = console.ws
        self.url = console.url
        self.params = params
        self._console = console
        self._is_script = is_script

    def text(self, name: str) -> str:
        return self.params.get(name, "")

    def number(self, name: str, default: int = 0) -> int:
        text = self.text(name).strip() or str(default)
        if not (text.isascii() and text.isdigit() and len(text) < 10):
            raise errors.InvalidInputError(f"{name} is {text[:40]!r}. Give a whole number.")
        return int(text)

    def fragment(self, template: str, status: int = 200, /, **values: Any) -> Response:
        text = self._console.templates.get_template(f"{template}.html").render(values)
        return HTMLResponse(text.encode(errors="replace"), status)

    def page(
        self, template: str, status: int = 200, /, current_path: str = "", **values: Any
    ) -> Response:
        """Render a page in the layout, with the file tree open to `current_path` or projects/."""
        parts = (current_path or paths.project_folder("")).split("/")
        folders = ["/".join(parts[:depth]) for depth in range(len(parts))]
        tree = {
            folder: browse.folder_listing(self.ws, folder, MAX_FOLDER_ENTRIES, current_path)
            for folder in folders
        }
        in_conflict = [conflict["path"] for conflict in conflicts.unresolved(self.ws)]
        layout = {
            "tree": tree,
            "current_path": current_path,
            "conflict_count": len(in_conflict),
            "has_conflict": current_path in in_conflict,
            "notice": self._console.notices.pop(self.text("notice"), None),
        }
        return self.fragment(template, status, **layout | values)

    def json(self, value: object, status: int = 200) -> Response:
        return Response(json.dumps(value), status, media_type="application/json")

    def redirect(
        self, message: str, page: str, /, is_warning: bool = False, **where: object
    ) -> Response:
        """Redirect to `page`, which shows `message` once. A script gets the address as JSON."""
        notices, key = self._console.notices, secrets.token_hex(4)
        notices[key] = Notice(message, is_warning)
        for old in list(notices)[:-_KEPT_NOTICES]:
            notices.pop(old, None)
        address = self.url(page, **where, notice=key)
        return self.json({"next": address}) if self._is_script else RedirectResponse(address, 303)

    def failure(self, error: errors.SayouError) -> Response:
        status, title = next(
            (status, title) for kinds, status, title in _FAILURES if isinstance(error, kinds)
        )
        if self._is_script:
            return self.json({"error": str(error)}, status)
        values = {"title": title, "message": str(error)}
        if not isinstance(error, errors.StoreError):
            try:
                return self.page("failure", status, **values)
            except errors.StoreError:
                # The layout needs the store, so fall back to a page without the file tree.
                pass
        layout: dict[str, Any] = {
            "tree": {},
            "current_path": "",
            "conflict_count": 0,
            "notice": None,
        }
        return self.fragment("failure", status, **layout, **values)

    @property
    def path(self) -> str:
        return paths.file_path(self.text("path"))


def not_found(request: PageRequest) -> Response:
    raise errors.NotFoundError("The console has no such page. Search for what you need.")
