"""Talking to a running agent."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any, NamedTuple
from uuid import uuid4

import httpx

from sayou_core.agent.chat import Event
from sayou_core.agent.settings import PREFIX
from sayou_core.errors import InvalidInputError, ProviderError

_HEALTHY = {"status": "ok", "service": "sayou-agent"}


class Answer(NamedTuple):
    events: list[Event]

    @property
    def text(self) -> str:
        return str(self.events[-1]["content"])

    def says(self, *facts: object) -> bool:
        """Whether the answer contains every fact, ignoring case and the commas in numbers."""
        text = self.text.lower().replace(",", "")
        return all(str(fact).lower() in text for fact in facts)

    def tried(self, tool: str) -> bool:
        return any(e["type"] == "tool_use" and e["name"] == tool for e in self.events)

    def results(self, tool: str) -> list[dict[str, Any]]:
        """The results of the successful calls to `tool`, each with the call's `arguments` added."""
        sent = {e["call_id"]: e["arguments"] for e in self.events if e["type"] == "tool_use"}
        return [
            result | {"arguments": json.loads(sent[event["call_id"]] or "{}")}
            for event in self.events
            if event["type"] == "tool_result" and event["name"] == tool
            if "error" not in (result := json.loads(event["result"]))
        ]


class Client:
    def __init__(self, http: httpx.Client) -> None:
        self._http = http
        # The agent names its tools in each answer, so this is None until the first question.
        self.tools: list[str] | None = None
        self.start_afresh()

    def start_afresh(self) -> None:
        """Switch to a new, empty org, so that no case sees the user's notes or another case's."""
        self._org = f"eval-{uuid4().hex[:12]}"

    def check_health(self) -> None:
        with suppress(httpx.HTTPError, ValueError):
            if self._http.get("/health", timeout=10).json() == _HEALTHY:
                return
        raise InvalidInputError(
            f"No agent answers at {self._http.base_url}. "
            "Start one with `python -m sayou.agent`, or give its address with --url."
        )

    def ask(self, *texts: str, session: str | None = None) -> Answer:
        """Send a conversation whose `texts` alternate between the user and the agent.

        Raises `ProviderError` if no complete answer comes back.
        """
        roles = ("user", "assistant")
        messages = [{"role": roles[n % 2], "content": text} for n, text in enumerate(texts)]
        chat = {"messages": messages, "org_id": self._org, "session_id": session}
        try:
            response = self._http.post("/chat/stream", json=chat)
        except httpx.HTTPError as error:
            raise ProviderError(f"The request failed: {error!r}") from error
        if response.status_code in (401, 403):
            raise InvalidInputError(f"The agent refused the request. Set {PREFIX}TOKEN to its own.")
        frames = (line for line in response.text.split("\n") if line.startswith("data: "))
        events = [json.loads(frame.removeprefix("data: ")) for frame in frames]
        self.tools = next((event["tools"] for event in events if "tools" in event), self.tools)
        last = events[-1] if events else {}
        if last.get("type") == "error":
            raise ProviderError(last["message"])
        if last.get("type") != "complete":
            raise ProviderError(f"The stream had no end (HTTP {response.status_code}).")
        return Answer(events)
