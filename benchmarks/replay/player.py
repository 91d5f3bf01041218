"""Playing one recorded session as the client would: its hooks, its transcript and its edits."""

from __future__ import annotations

import os
import re
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.in_process import call_hook
from examples.session import HOOKS, Session

Json = dict[str, Any]
_EDITS = ("Write", "Edit", "MultiEdit")
_AUTHOR = ("-c", "user.name=replay", "-c", "user.email=replay@example.com")


class Told(NamedTuple):
    event: str
    tool: str
    prompts: int  # that the session had had by then
    text: str


class Player(Session):
    def __init__(
        self, project: Path, env: dict[str, str], recorded: Json, *, is_quick: bool
    ) -> None:
        super().__init__(project, env)
        self.id = recorded["id"]
        self.told: list[Told] = []
        self._recorded = recorded
        self._is_quick = is_quick
        self._prompts = 0
        self._files_read: set[str] = set()

    def call(self, stdin: bytes) -> bytes:
        return call_hook(stdin, self.env) if self._is_quick else super().call(stdin)

    def send(self, event: str, **fields: Any) -> str:
        tool = fields.get("tool_name", "")
        if not re.fullmatch(HOOKS[event][0].get("matcher", ".*"), tool):
            return ""
        if text := super().send(event, **fields):
            self.told.append(Told(event, tool, self._prompts, text))
        return text

    def play(self) -> list[Told]:
        self._git("checkout", "-qB", self._recorded["branch"] or "main")
        self._git("add", "-A")
        self._git(*_AUTHOR, "commit", "-qm", "Between sessions", "--allow-empty")
        self.start()
        for event in self._recorded["events"]:
            self._step(event)
        self.end()
        return self.told

    def _git(self, *arguments: str) -> None:
        # git refuses a branch `dev` beside `dev/fix`. The session then stays where it is.
        subprocess.run(
            ["git", *arguments], cwd=self.cwd, env=self.env, capture_output=True, check=False
        )

    def _step(self, event: Json) -> None:
        if event["type"] == "prompt":
            self._prompts += 1
            (self.interject if event.get("queued") else self.prompt)(event["text"])
        elif event["type"] == "say":
            self.say(event["text"])
        elif event["type"] == "reply":
            self.reply(event["text"])
        elif event["type"] == "compact":
            self.start("compact")
            self.compact(event["text"])
        else:
            self._tool(event)

    def _tool(self, event: Json) -> None:
        name, given, error = event["name"], dict(event["input"]), event.get("error")
        if isinstance(path := given.get("file_path"), str):
            if name == "Read" and path in self._files_read:
                return  # a second read can bring nothing, and there are thousands
            self._files_read.add(path)
            given["file_path"] = os.path.normpath(self.cwd / path)
            if name in _EDITS and error is None:
                self._rewrite(Path(given["file_path"]))
        result = event.get("result") or {"stdout": event.get("output", "")}
        self.use(name, given, result, error=error, agent="a" if event.get("subagent") else "")

    def _rewrite(self, file: Path) -> None:
        """The recordings have no file contents, so an edit writes something new."""
        if file.is_relative_to(self.cwd) and ".git" not in file.parts and not file.is_dir():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(os.urandom(16).hex(), encoding="utf-8")
