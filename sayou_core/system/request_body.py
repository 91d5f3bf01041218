"""A limit on the size of an HTTP request's body, for the drive, the console and the agent.

Starlette's `RequestBodyLimitMiddleware` always answers "Content Too Large" in plain text. These
servers must name the limit and the remedy, and two of them promise their errors as JSON.
"""

from __future__ import annotations

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message


def bounded(request: Request, max_bytes: int, too_large: str) -> Request:
    """The same request, with a body that cannot be read past `max_bytes`.

    Raises `HTTPException(413, too_large)` at once if `Content-Length` is over the limit. A body
    that declares no length raises the same error while it is being read.
    """
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise HTTPException(413, too_large)
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > max_bytes:
            raise HTTPException(413, too_large)
        return message

    return Request(request.scope, receive)
