"""Reading a Claude Code transcript as the events that its hooks would have given."""

from __future__ import annotations

import glob
import json
import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sayou_core.capture import payloads
from sayou_core.capture.payloads import field
from sayou_core.errors import InvalidInputError
from sayou_core.system import git
from sayou_core.text import dates
from sayou_core.text.redact import scrub

if TYPE_CHECKING:
    from sayou_core.capture.journal import Event

MAX_LINE_BYTES = 4 * 1024 * 1024  # parsed, a line can take many times its size
_MAX_CALLS, _MAX_DELEGATED = 100, 10_000
_INPUTS = ("command", "file_path", "notebook_path")
_CALL_CHARS = 50_000
_NOT_THE_USERS = ("[Request interrupted", "<bash-", "<ide_", "<system-reminder", "Caveat: ")


class Transcript:
    """`told` holds the turns of the transcripts read so far: a fork starts with its parent's."""

    def __init__(self, path: str, told: set[int], advanced: Callable[[int], None]) -> None:
        self.path = path
        self.session = ""
        self.folder = ""
        self.unread_lines = 0
        self._told = told
        self._advanced = advanced
        self._time = 0
        self._calls: dict[str, dict[str, Any]] = {}

    def events(self) -> Iterator[Event]:
        """Its own and its subagents' steps, in order. `session` and `folder` are set on the way."""
        delegated = None
        for event in self._own_events():
            if delegated is None:
                delegated = self._delegated()
            while delegated and delegated[0]["time"] < event["time"]:
                yield delegated.popleft()
            yield event
        yield from delegated or ()

    def _own_events(self) -> Iterator[Event]:
        reply: list[str] = []
        turns, is_copy, replied = set(), False, 0
        for line in self._lines(self.path, self._advanced):
            is_main = not line.get("isSidechain")
            if is_main:
                self.session = field(line, "sessionId") or self.session
                self.folder = self.folder or field(line, "cwd").replace("\0", "")
            if not self.folder or line.get("isMeta"):
                continue
            texts = [field(b, "text") for b in _blocks(line) if b.get("type") == "text"]
            if is_main and line["type"] == "user" and (said := _said(line, texts)):
                yield from self._reply(reply, replied)
                turn = hash((field(line, "uuid"), self._time, self.folder, *said.values()))
                is_copy, reply = turn in self._told, []
                turns.add(turn)
                if not is_copy:
                    yield from self._captured(line, branch=field(line, "gitBranch"), **said)
            elif not is_copy:
                if is_main and line["type"] == "assistant" and not line.get("isApiErrorMessage"):
                    # A turn's reply is what follows its last tool call.
                    calls = any(block.get("type") == "tool_use" for block in _blocks(line))
                    reply, replied = [] if calls else (reply + texts)[-4:], self._time
                yield from self._steps(line)
        yield from self._reply(reply, replied)
        self._told |= turns

    def _reply(self, texts: list[str], time: int) -> Iterator[Event]:
        stop = {"hook_event_name": "Stop", "last_assistant_message": "\n\n".join(texts)}
        for event in payloads.events(stop, self.folder) if texts else ():
            yield event | {"time": time}

    def _delegated(self) -> deque[Event]:
        steps: list[Event] = []
        pattern = os.path.join(
            glob.escape(self.path.removesuffix(".jsonl")), "subagents", "*.jsonl"
        )
        for path in filter(os.path.isfile, sorted(glob.glob(pattern))):
            agent = Transcript(path, set(), self._advanced)
            agent.folder = self.folder
            for line in agent._lines(path, lambda _: None):
                steps += agent._steps(line) if len(steps) < _MAX_DELEGATED else ()
        return deque(sorted(steps, key=lambda step: step["time"]))

    def _steps(self, line: dict[str, Any]) -> Iterator[Event]:
        for block in _blocks(line):
            if block.get("type") == "tool_use":
                given = {key: field(block.get("input"), key) for key in _INPUTS}
                if len(given["command"]) > _CALL_CHARS:  # which bounds it, and masks it first
                    given["command"] = scrub(given["command"])
                self._calls[field(block, "id")] = {
                    "tool_name": field(block, "name"),
                    "tool_input": given,
                }
                if len(self._calls) > _MAX_CALLS:
                    del self._calls[next(iter(self._calls))]
            elif call := self._calls.pop(field(block, "tool_use_id"), None):
                result = line.get("toolUseResult")
                for event in self._captured(line, **call, **_outcome(block, result)):
                    yield event | ({"hash": _hash(result)} if event["kind"] == "file" else {})

    def _captured(self, line: dict[str, Any], **payload: Any) -> Iterator[Event]:
        payload["cwd"] = field(line, "cwd").replace("\0", "")
        for event in payloads.events(payload, self.folder, is_live=False):
            yield event | {"time": self._time}

    def _lines(self, path: str, advanced: Callable[[int], None]) -> Iterator[dict[str, Any]]:
        """The lines of the conversation. Most of a transcript is of other types."""
        with open(path, "rb") as file:
            self._time = self._time or os.fstat(file.fileno()).st_mtime_ns // 1000
            while raw := file.readline(MAX_LINE_BYTES):
                advanced(len(raw))
                if len(raw) == MAX_LINE_BYTES and not raw.endswith(b"\n"):
                    while raw and not raw.endswith(b"\n"):
                        advanced(len(raw := file.readline(MAX_LINE_BYTES)))
                    self.unread_lines += 1
                elif line := self._parsed(raw):
                    yield line

    def _parsed(self, raw: bytes) -> dict[str, Any] | None:
        try:
            line = json.loads(raw.decode("utf-8-sig", "replace")) if raw.strip() else None
        except (ValueError, RecursionError):
            self.unread_lines += 1
            return None
        if field(line, "type") not in ("user", "assistant"):
            return None
        with suppress(InvalidInputError):
            self._time = max(min(dates.parse_moment(field(line, "timestamp")), dates.now()), 1)
        return dict(line or {})


def _blocks(line: dict[str, Any]) -> list[dict[str, Any]]:
    message = line.get("message")
    return _as_blocks(message.get("content") if isinstance(message, dict) else None)


def _as_blocks(content: Any) -> list[dict[str, Any]]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [b for b in content if isinstance(b, dict)] if isinstance(content, list) else []


def _said(line: dict[str, Any], texts: list[str]) -> dict[str, str]:
    """The payload of a user's line that starts a turn. Empty for any other."""
    text = "\n".join(each for each in texts if not each.lstrip().startswith(_NOT_THE_USERS))
    if not text.strip() or any(block.get("type") == "tool_result" for block in _blocks(line)):
        return {}
    if line.get("isCompactSummary"):
        summary = text.partition("Summary:\n")[2] or text
        return {"hook_event_name": "PostCompact", "compact_summary": summary}
    if text.startswith("<command-message>"):  # a skill, which its hook sees as it was typed
        text = " ".join(re.findall(r"(?s)<command-(?:name|args)>(.*?)</command-", text))
    return {"hook_event_name": "UserPromptSubmit", "prompt": text}


def _outcome(block: dict[str, Any], result: Any) -> dict[str, Any]:
    text = "\n".join(field(each, "text") for each in _as_blocks(block.get("content")))
    if not block.get("is_error"):
        response = result if isinstance(result, dict) else {"stdout": text}
        return {"hook_event_name": "PostToolUse", "tool_response": response}
    # A call that was denied or malformed never ran, and fires no hook.
    has_run = text.startswith(("Exit code ", "Command timed out"))
    return {"hook_event_name": "PostToolUseFailure", "error": text} if has_run else {}


def _hash(result: Any) -> str | None:
    """Of the file as the tool left it. What is on the disk today says nothing about then."""
    if field(result, "type") in ("create", "update"):
        text = field(result, "content")
    elif (old := field(result, "oldString")) and old in (text := field(result, "originalFile")):
        text = text.replace(old, field(result, "newString"), -1 if result.get("replaceAll") else 1)
    else:
        return None
    return git.content_id(text.encode("utf-8", "replace"))
