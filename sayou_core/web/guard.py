"""The console's access control and security headers.

A browser sends a host's cookies to every port, so an ordinary cookie would also reach servers that
other accounts run on loopback. The console's cookie is therefore limited to a random path, under
which all its pages live. Only someone who has the token learns that path.
"""

from __future__ import annotations

import hashlib
import secrets
import socket
from base64 import b64encode
from html import escape
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sayou_core.system.network import is_address, is_loopback

_DENY_ALL = "default-src 'none'; base-uri 'none'; frame-ancestors 'none'"
_HEADERS = {
    "content-security-policy": f"{_DENY_ALL}; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'",
    # `strict-origin` never sends the path or the query. `no-referrer` would be stricter, but it
    # makes a form's Origin header `null`, and `Guard` checks that header.
    "referrer-policy": "strict-origin",
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}
SANDBOX = f"{_DENY_ALL}; sandbox"

_STYLE = (
    ":root{color-scheme:light dark}body{margin:22vh auto;max-width:28rem;padding:0 1.5rem;"
    "font:15px/1.6 Inter,-apple-system,'Segoe UI',Roboto,Arial,sans-serif;"
    "background:light-dark(#fcfbf9,#151618);color:light-dark(#5d5a54,#a9a8a3)}"
    "h1{font-size:1.3rem;color:light-dark(#1f1e1b,#ecebe7)}"
)
_STYLE_HASH = b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
_LOCKED = (
    "Open the whole address that `sayou web` printed, with its token. "
    "The token is new each time that the command starts."
)
_FOREIGN = "This request came from another site, so it was refused. Use the console's own pages."


class Access:
    """The token, path and cookie name made for one run of the console, and its listening host."""

    def __init__(self, host: str) -> None:
        self.token = secrets.token_urlsafe(24)
        self.base = f"/{secrets.token_hex(8)}"
        # The name is random so that another local server cannot shadow this cookie with its own.
        self.cookie = f"sayou-{secrets.token_hex(4)}"
        self._host = host.lower()

    def is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(errors="replace"), self.token.encode())

    def is_our_name(self, header: str) -> bool:
        """Whether the Host header names this machine, which defeats DNS rebinding.

        The port is ignored, because an SSH tunnel may use a different one.
        """
        try:
            name = urlsplit(f"//{header}").hostname or ""
        except ValueError:
            return False
        if is_loopback(name) or is_loopback(self._host):
            return is_loopback(name)
        machine = socket.gethostname().lower()
        return is_address(name) or name in (self._host, machine, f"{machine}.local")


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        if scope["type"] != "http":
            await send({"type": "websocket.close"})
            return
        access, request = self._access, HTTPConnection(scope)
        is_inside = scope["path"].startswith(f"{access.base}/")
        brings_token = access.is_token(request.query_params.get("token"))
        has_cookie = is_inside and access.is_token(request.cookies.get(access.cookie))
        app, headers = self._app, _HEADERS
        if not access.is_our_name(request.headers.get("host", "")):
            app = _refusal("Unknown address", "Use the address that `sayou web` printed.")
        elif not (brings_token or has_cookie):
            app = _refusal("This console is locked", _LOCKED)
        elif not _is_from_our_page(request):
            app = _refusal("Refused", _FOREIGN)
        elif brings_token:
            cookie = f"{access.cookie}={access.token}; Path={access.base}/; HttpOnly; SameSite=Lax"
            headers = headers | {"set-cookie": cookie}

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in headers.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        path = scope["path"].removeprefix(access.base) if is_inside else scope["path"]
        await app({**scope, "path": path}, receive, send_guarded)


def _is_from_our_page(request: HTTPConnection) -> bool:
    """The check against cross-site requests. SameSite is not enough, since it ignores ports."""
    headers = request.headers
    if "origin" in headers or request.scope["method"] not in ("GET", "HEAD"):
        return headers.get("origin") in (f"http://{headers['host']}", f"https://{headers['host']}")
    is_foreign = headers.get("sec-fetch-site") in ("same-site", "cross-site")
    return not is_foreign or headers.get("sec-fetch-dest") == "document"


def _refusal(title: str, advice: str) -> HTMLResponse:
    """A 403 page. Its style is inline, since linking a style sheet would reveal the secret path."""
    words = escape(advice).replace("`sayou web`", "<code>sayou web</code>")
    page = (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        f"<title>sayou</title><style>{_STYLE}</style><h1>{title}</h1><p>{words}</p></html>"
    )
    policy = f"{_DENY_ALL}; style-src 'sha256-{_STYLE_HASH}'"
    return HTMLResponse(page, 403, {"content-security-policy": policy})
