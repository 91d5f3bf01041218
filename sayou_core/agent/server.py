"""The agent's HTTP server: it checks access and streams each answer as server-sent events."""

from __future__ import annotations

import asyncio
import hmac
import json
import logging
from collections.abc import AsyncIterator
from socket import socket

import uvicorn
from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import StreamingResponse
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from sayou_core.agent.chat import Chat, Emit, Event, problems
from sayou_core.agent.loop import Agent
from sayou_core.agent.settings import PREFIX, Settings
from sayou_core.errors import SayouError
from sayou_core.system import network, request_body

MAX_REQUEST_BYTES = 4 * 1024 * 1024
_STOPPED = {"type": "error", "message": "The agent was stopped. Ask again once it is back."}


class Server(uvicorn.Server):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._agent = Agent(settings)
        self._answers: set[asyncio.Task[None]] = set()
        app = FastAPI(openapi_url=None, telemetry={"auto_configure": False})
        app.get("/health")(self._health)
        app.post("/chat/stream")(self._chat_stream)
        super().__init__(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=5))

    async def shutdown(self, sockets: list[socket] | None = None) -> None:
        """Cancel running answers first, or uvicorn would wait for them and then cut them off."""
        for answer in self._answers:
            answer.cancel()
        await super().shutdown(sockets)
        await asyncio.gather(*self._answers, return_exceptions=True)
        await self._agent.aclose()

    async def _health(self) -> dict[str, str]:
        return {"status": "ok", "service": "sayou-agent"}

    async def _chat_stream(self, request: Request) -> StreamingResponse:
        _admit(request, self._settings.token)
        return StreamingResponse(
            self._frames(await _read_chat(request)),
            media_type="text/event-stream",
            headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"},
        )

    async def _frames(self, chat: Chat) -> AsyncIterator[str]:
        """Stream the answer's events.

        The answer runs in its own task. When the client disconnects, that task is cancelled exactly
        once, so its clean-up code can still await.
        """
        events: asyncio.Queue[Event] = asyncio.Queue()
        answer = asyncio.create_task(self._answer(chat, events.put_nowait))
        self._answers.add(answer)
        answer.add_done_callback(self._answers.discard)
        # The loop below reaches this event only if the task was cancelled before its last event.
        answer.add_done_callback(lambda _: events.put_nowait(_STOPPED))
        try:
            while True:
                event = await events.get()
                yield f"data: {json.dumps(event)}\n\n"
                if event["type"] in ("complete", "error"):
                    return
        finally:
            answer.cancel()

    async def _answer(self, chat: Chat, emit: Emit) -> None:
        try:
            emit({"type": "complete", "content": await self._agent.answer(chat, emit)})
        except SayouError as error:
            emit({"type": "error", "message": str(error)})
        except Exception:
            logging.getLogger(__name__).exception("An answer failed")
            emit({"type": "error", "message": "A bug in the agent. Its log has the details."})


def _admit(request: Request, token: str) -> None:
    if token:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(given.encode(), token.encode()):
            remedy = f"Send the value of {PREFIX}TOKEN as `Authorization: Bearer TOKEN`."
            raise HTTPException(401, remedy, {"WWW-Authenticate": "Bearer"})
    # Any web page can post to loopback, directly (it then sends `Origin`) or by DNS rebinding (it
    # then sends a foreign `Host`).
    elif "origin" in request.headers or not network.is_loopback(request.url.hostname or ""):
        raise HTTPException(403, f"Web pages and other hosts need a token. Set {PREFIX}TOKEN.")


async def _read_chat(request: Request) -> Chat:
    too_large = "The request is over 4 MiB. Send fewer messages."
    try:
        body = await request_body.bounded(request, MAX_REQUEST_BYTES, too_large).body()
        return Chat.model_validate_json(body)
    except ValidationError as error:
        raise HTTPException(422, problems(error)) from None
    except ClientDisconnect:
        raise HTTPException(400, "The request was cut off.") from None
