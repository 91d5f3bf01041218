"""Playing a Claude Code session through the plugin's real hooks, without Claude Code."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import uuid
from pathlib import Path
from typing import Any

PLUGIN = Path(__file__).resolve().parent.parent
HOOKS = json.loads((PLUGIN / "hooks" / "hooks.json").read_bytes())["hooks"]
COMMAND = HOOKS["Stop"][0]["hooks"][0]["command"]


def environment(scratch: Path) -> dict[str, str]:
    """What Claude Code gives a hook, with this Python standing in for the plugin's own venv."""
    data = scratch / "plugin-data"
    data.mkdir(parents=True, exist_ok=True)
    (data / "python").write_text(f"{sys.executable}\n", encoding="utf-8")
    return {
        "PATH": os.defpath,
        "HOME": str(scratch),
        "SAYOU_HOME": str(scratch / "sayou"),
        "CLAUDE_PLUGIN_ROOT": str(PLUGIN),
        "CLAUDE_PLUGIN_DATA": str(data),
    }


class Session:
    def __init__(self, project: Path, env: dict[str, str]) -> None:
        self.id = str(uuid.uuid4())
        self.cwd = project
        self.env = {**env, "CLAUDE_PROJECT_DIR": str(project)}
        self.warnings: list[str] = []

    def send(self, event: str, **fields: Any) -> str:
        """Run the hook, and give what it tells the model."""
        payload = {"session_id": self.id, "cwd": str(self.cwd), "hook_event_name": event, **fields}
        return self.feed(json.dumps(payload).encode())

    def call(self, stdin: bytes) -> bytes:
        return subprocess.run(
            COMMAND, shell=True, input=stdin, env=self.env, capture_output=True, check=True
        ).stdout

    def feed(self, stdin: bytes) -> str:
        answer = json.loads(self.call(stdin) or "{}")
        self.warnings += filter(None, [answer.get("systemMessage")])
        return str(answer.get("hookSpecificOutput", {}).get("additionalContext", ""))

    def start(self, source: str = "startup") -> str:
        return self.send("SessionStart", source=source)

    def prompt(self, text: str) -> str:
        return self.send("UserPromptSubmit", prompt=text)

    def read(self, path: str) -> str:
        return self._use("Read", path)

    def edit(self, path: str, content: str | None = None) -> str:
        if content is not None:
            (self.cwd / path).parent.mkdir(parents=True, exist_ok=True)
            (self.cwd / path).write_text(content, encoding="utf-8")
        return self._use("Edit", path)

    def _use(self, tool: str, path: str) -> str:
        given = {"file_path": str(self.cwd / path)}
        return self.send("PostToolUse", tool_name=tool, tool_input=given)

    def run(self, command: str, output: str = "", exit_code: int = 0) -> str:
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        if exit_code:
            return self.send("PostToolUseFailure", **call, error=f"Exit code {exit_code}\n{output}")
        return self.send("PostToolUse", **call, tool_response={"stdout": output, "stderr": ""})

    def reply(self, text: str) -> None:
        self.send("Stop", last_assistant_message=text)

    def end(self) -> None:
        self.send("SessionEnd", reason="other")
