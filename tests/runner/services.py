"""Loopback stand-ins for the paid services, in their wire formats, and for a package index."""

import json
import re
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from benchmarks.runner import model
from tests.support.servers import http_server

STEPS = {model.QUERIES: "queries", model.ANSWER: "answer", model.JUDGE: "judge"}
STEPS[model.JUDGE_TASK] = "judge"


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        data = self.rfile.read(int(self.headers["Content-Length"] or 0))
        status, body = self.server.service(self, json.loads(data or "null"))
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    do_GET = do_POST = do_DELETE = respond

    def log_message(self, *_):
        pass


@contextmanager
def serving(service):
    with http_server(_Handler) as server:
        server.service = service
        yield server.url


def words(text):
    return set(re.findall(r"\w{4,}", text.lower()))


class OpenAI:
    """It answers by repeating the context, and judges by looking for the reference in that.

    `fault(step, data)` may give a status or a text to send instead.
    """

    def __init__(self):
        self.calls = []
        self.fault = lambda step, data: None
        self.finish_reason = "stop"

    def count(self, step):
        return sum(call[0] == step for call in self.calls)

    def __call__(self, request, body):
        if request.path == "/v1/embeddings":
            step, data = "embed", body["input"]
        else:
            system, user = (message["content"] for message in body["messages"])
            step = STEPS.get(system, "extract")
            data = user if step == "extract" else json.loads(user)
        self.calls.append((step, body["model"], data))
        if isinstance(fault := self.fault(step, data), int):
            return fault, {"error": {"message": "Not now.", "type": "error", "code": None}}
        if step == "embed":
            slots = [{zlib.crc32(word.encode()) % 1536 for word in words(text)} for text in data]
            vectors = [[float(n in each) for n in range(1536)] for each in slots]
            return 200, {"data": [{"index": n, "embedding": v} for n, v in enumerate(vectors)]}
        reply = getattr(self, step)(data) if fault is None else fault
        message = {
            "role": "assistant",
            "content": reply if isinstance(reply, str) else json.dumps(reply),
        }
        return 200, {
            "choices": [{"index": 0, "message": message, "finish_reason": self.finish_reason}]
        }

    def queries(self, data):
        return {"queries": [data["question"], " ".join(sorted(words(data["question"])))]}

    def answer(self, data):
        return data["context"] or "I do not know."

    def judge(self, data):
        if "reference" in data:
            return {"reason": "Looked.", "score": 3 * (data["reference"] in data["answer"])}
        marks = ["found" if fact in data["answer"] else "missing" for fact in data["evidence"]]
        found = marks.count("found")
        return {"reason": "Counted.", "evidence": marks, "score": found, "overall": found + 1}

    def extract(self, prompt):
        said = re.findall(r"(?m)^assistant: (.*)", prompt.partition("## New Messages")[2])
        return {"memory": [{"text": fact} for fact in said]}


class Zep:
    """An episode can be found only once its task has been seen to finish, at the second look."""

    def __init__(self):
        self.graphs, self.episodes, self.looks = {}, [], {}
        self.ending = "succeeded"
        self.refusals = []

    def __call__(self, request, body):
        if request.headers["Authorization"] != "Api-Key zep-key":
            return 401, {"error": {"message": "unauthorized"}}
        if self.refusals:
            return self.refusals.pop(), {"error": {"message": "Not now."}}
        match request.command, *request.path.removeprefix("/api/v4/").split("/"):
            case "POST", "graphs":
                self.graphs[graph := f"g{len(self.episodes)}"] = {}
                return 201, {"uuid": graph}
            case "POST", "graphs", graph, "episodes":
                self.episodes.append(body)
                self.graphs[graph][task := f"t{len(self.episodes)}"] = body["data"]
                return 202, {"episode": {"processed": False}, "task": {"uuid": task}}
            case "GET", "tasks", task:
                self.looks[task] = self.looks.get(task, 0) + 1
                status = self.ending if self.looks[task] > 1 else "processing"
                error = {"error": {"message": "No entities."}} if status == "failed" else {}
                return 200, {"uuid": task, "status": status, **error}
            case "POST", "graphs", graph, "context":
                ready = [v for task, v in self.graphs[graph].items() if self.looks.get(task, 0) > 1]
                text = "\n".join(each for each in ready if words(each) & words(body["query"]))
                return 200, {"context": text[: body["max_characters"]]}
            case "DELETE", "graphs", graph:
                del self.graphs[graph]
                return 202, {}
        return 404, {"error": {"message": "no such route"}}
