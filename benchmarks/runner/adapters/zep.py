"""Zep Cloud: each message becomes an episode of a graph that lasts as long as the run needs it."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

import httpx
from zep_cloud import Zep as Client
from zep_cloud.core.api_error import ApiError

from benchmarks.errors import CallError, SetupError, describe
from benchmarks.figures import CHARS_PER_TOKEN
from benchmarks.samb import Conversation

POLL_SECONDS = 2.0
TIMEOUT_SECONDS = 600.0  # for one episode, after the one before it


class Zep:
    def __init__(self) -> None:
        self._http = httpx.Client(timeout=60, follow_redirects=True)
        self._client = Client(
            base_url=os.environ.get("ZEP_BASE_URL") or None, httpx_client=self._http
        )
        self._graph = ""

    def store(self, conversations: Sequence[Conversation]) -> None:
        with _asking():
            self._graph = self._client.graph.create(name="SAMB benchmark").uuid_ or ""
            if not self._graph:
                raise CallError("Zep made a graph with no id.")
            for task in [task for each in conversations for task in self._add(each)]:
                self._wait(task)

    def recall(self, query: str, budget: int) -> str:
        size = budget * CHARS_PER_TOKEN
        with _asking():
            found = self._client.graph.get_context(self._graph, query=query, max_characters=size)
        return (found.context or "")[:size]

    def rank(self, query: str) -> None:
        """Its context is made of facts and summaries, which span conversations."""

    def close(self) -> None:
        try:
            with closing(self._http), _asking():
                if self._graph:
                    self._client.graph.delete(self._graph)
        except (CallError, SetupError, httpx.HTTPError) as error:
            print(f"Delete Zep's graph {self._graph} yourself: {describe(error)}", file=sys.stderr)

    def _add(self, conversation: Conversation) -> Iterator[str]:
        when = conversation.when
        for role, content in conversation.messages:
            added = self._client.graph.episode.add(
                self._graph,
                type="message",
                data=f"{role}: {content}",
                source_description=conversation.path,
                reference_time=f"{when.isoformat()}Z" if when else None,
            )
            if not (added.task and added.task.uuid_):
                raise CallError("Zep gave no task for an episode, so it cannot be waited for.")
            yield added.task.uuid_

    def _wait(self, task_id: str) -> None:
        """Zep extracts in the background. Asked too soon, it would seem to have forgotten."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while (task := self._client.task.get(task_id)).status in ("pending", "processing"):
            if time.monotonic() > deadline:
                raise CallError(f"Zep took over {TIMEOUT_SECONDS:.0f} seconds for one episode.")
            time.sleep(POLL_SECONDS)
        if task.status != "succeeded":
            cause = task.error.message if task.error else "no cause given"
            raise CallError(f"Zep's extraction ended as {task.status}: {cause}")


@contextmanager
def _asking() -> Iterator[None]:
    """The SDK has already retried what is worth retrying. Its own message lists every header."""
    try:
        yield
    except ApiError as error:
        if error.status_code == 401:
            raise SetupError("Zep refused the key. Check ZEP_API_KEY.") from None
        raise CallError(f"Zep answered {error.status_code}: {error.body}") from None
