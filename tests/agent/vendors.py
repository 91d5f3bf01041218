"""A loopback server that speaks the wire formats of OpenAI, Tavily and E2B to their real SDKs."""

import json
import re
import select
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

# As an item of a stream, this makes the server wait until the agent disconnects.
HANG = object()
# As an item of a stream, this makes the server drop the connection.
DROP = object()
PAGE = {"title": "WAL", "url": "https://example.com/wal", "content": "Readers go on.", "score": 0.9}


class Whole(NamedTuple):
    """A response that is not streamed."""

    status: int
    body: object = None


class Seen(NamedTuple):
    path: str
    headers: dict
    body: dict


def chunk(finish=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"id": "c", "object": "chat.completion.chunk", "created": 1, "choices": [choice]}


def says(text):
    words = [chunk(content=word) for word in re.findall(r"\s*\S+", text)]
    usage = chunk() | {"choices": [], "usage": {"total_tokens": 9}}
    return [chunk(role="assistant", content=""), *words, chunk("stop"), usage]


def calls(*wanted):
    """Tool calls, from (name, arguments) pairs. The arguments arrive in interleaved halves."""
    openings, firsts, seconds = [], [], []
    for index, (name, arguments) in enumerate(wanted):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        opening = {"id": f"call_{index}", "type": "function", "function": {"name": name}}
        openings.append({"index": index, **opening})
        firsts.append({"index": index, "function": {"arguments": text[: len(text) // 2]}})
        seconds.append({"index": index, "function": {"arguments": text[len(text) // 2 :]}})
    parts = [chunk(tool_calls=[part]) for part in openings + firsts + seconds]
    return [*parts, chunk("tool_calls")]


def refusal(status, message):
    return Whole(status, {"error": {"message": message, "type": "error", "code": None}})


def prints(text):
    return {"type": "stdout", "text": text, "timestamp": 1}


class Vendors(ThreadingHTTPServer):
    """Replace `model`, `search`, `create` or `execute` to change what a service answers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.seen = []
        self.script = []
        # Maps each sandbox's id to whether it is still running.
        self.sandboxes = {}
        self.is_hanging, self.was_hung_up_on = threading.Event(), threading.Event()

    def got(self, ending):
        return [request for request in self.seen if request.path.endswith(ending)]

    @property
    def prompts(self):
        return [request.body for request in self.got("/chat/completions")]

    def model(self, body):
        return self.script.pop(0) if self.script else says("Done.")

    def search(self, body):
        return Whole(200, {"query": body["query"], "results": [PAGE], "response_time": 0.1})

    def create(self, body):
        name = f"box{len(self.sandboxes) + 1}"
        self.sandboxes[name] = True
        about = {"templateID": body["templateID"], "clientID": "c", "envdVersion": "0.5.0"}
        return Whole(201, about | {"sandboxID": name, "envdAccessToken": "t"})

    def execute(self, body, sandbox):
        return [prints(f"ran in {sandbox}\n"), {"type": "end_of_execution"}]

    def answer(self, method, request):
        """The response, and how to frame each item if it is a stream."""
        match method, request.path.split("/")[1:]:
            case "POST", ["v1", "chat", "completions"]:
                return self.model(request.body), "data: {}\n\n"
            case "POST", ["search"]:
                return self.search(request.body), None
            case "POST", ["v2", "sandboxes"]:
                return self.create(request.body), None
            case "POST", ["execute"]:
                return self.execute(request.body, request.headers["e2b-sandbox-id"]), "{}\n"
            case "POST", ["sandboxes", name, "timeout"] if self.sandboxes.get(name):
                return Whole(204), None
            case "DELETE", ["sandboxes", name] if self.sandboxes.get(name):
                self.sandboxes[name] = False
                return Whole(204), None
        return Whole(404, {"code": 404, "message": "not found"}), None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Seen(self.path, headers, json.loads(body or "{}"))
        self.server.seen.append(request)
        response, frame = self.server.answer(self.command, request)
        with suppress(ConnectionError):
            if isinstance(response, Whole):
                self._send_whole(response)
            else:
                self._stream(response, frame)

    do_GET = do_DELETE = do_POST

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in (headers | {"Connection": "close"}).items():
            self.send_header(name, value)
        self.end_headers()

    def _send_whole(self, response):
        data = b"" if response.body is None else _text(response.body).encode()
        about = {"Content-Type": "application/json", "Content-Length": len(data)}
        self._start(response.status, about | {"Retry-After-Ms": 1})
        self.wfile.write(data)

    def _stream(self, items, frame):
        is_events = frame.startswith("data")
        kind = "text/event-stream" if is_events else "application/x-ndjson"
        self._start(200, {"Content-Type": kind, "Transfer-Encoding": "chunked"})
        for item in [*items, "[DONE]"] if is_events else items:
            if item is HANG:
                self.server.is_hanging.set()
                if select.select([self.connection], [], [], 60)[0]:
                    self.server.was_hung_up_on.set()
            if item is HANG or item is DROP:
                return
            data = frame.format(_text(item)).encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")


def _text(item):
    return item if isinstance(item, str) else json.dumps(item)
