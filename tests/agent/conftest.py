import json
import os
import socket
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from tests.agent.vendors import Vendors


@pytest.fixture(autouse=True)
def vendors(scratch_home, monkeypatch):
    """The stand-in server. Every SDK points at it, so that no test can reach a real service."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "TAVILY_", "E2B_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    with Vendors() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("SAYOU_AGENT_OPENAI_BASE_URL", f"{server.url}/v1")
        for name in ("SAYOU_AGENT_TAVILY_BASE_URL", "E2B_API_URL", "E2B_SANDBOX_URL"):
            monkeypatch.setenv(name, server.url)
        yield server
        server.shutdown()


class Stream(list):
    def of(self, kind):
        return [event for event in self if event["type"] == kind]

    @property
    def results(self):
        ordered = sorted(self.of("tool_result"), key=lambda event: event["call_id"])
        return [json.loads(event["result"]) for event in ordered]


class Running:
    """The agent, on a real server in a thread."""

    def __init__(self):
        # Imported here so that collecting the other tests does not have to load three SDKs.
        from sayou_core.agent import server, settings

        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.http = httpx.Client(base_url=self.url, timeout=60, verify=False)
        self._server = server.Server(settings.load())
        self._thread = threading.Thread(target=self._server.run, args=([listener],))
        self._thread.start()

    def stop(self):
        """Stop the server, and wait until every answer has finished its clean-up."""
        self.http.close()
        self._server.should_exit = True
        self._thread.join()

    @contextmanager
    def asking(self, text, **fields):
        chat = {"messages": [{"role": "user", "content": text}], **fields}
        with self.http.stream("POST", "/chat/stream", json=chat) as response:
            assert response.headers["content-type"].startswith("text/event-stream")
            lines = filter(None, response.iter_lines())
            yield (json.loads(line.removeprefix("data: ")) for line in lines)

    def ask(self, text="Which queue should the shop use, Redis or Kafka?", **fields):
        with self.asking(text, **fields) as events:
            stream = Stream(events)
        assert stream.of("complete") + stream.of("error") == stream[-1:]
        return stream


@pytest.fixture
def start(vendors, monkeypatch):
    def start(**chosen):
        for name, value in chosen.items():
            monkeypatch.setenv(f"SAYOU_AGENT_{name.upper()}", str(value))
        agent = Running()
        stack.callback(agent.stop)
        return agent

    with ExitStack() as stack:
        yield start


@pytest.fixture
def agent(start):
    return start()


@pytest.fixture
def notes(files):
    def read(pattern="**/*.md"):
        found = sorted(files.glob(pattern))
        return {p.relative_to(files).as_posix(): p.read_text(encoding="utf-8") for p in found}

    return read
