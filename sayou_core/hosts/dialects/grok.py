"""Grok runs Claude Code's hooks, with fields in camel case and its own tools."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sayou_core.capture.payloads import field
from sayou_core.hosts import dialects

if TYPE_CHECKING:
    from sayou_core.hosts.dialects import Payload


_FILE_TOOLS = {"write": "Write", "search_replace": "Edit", "read_file": "Read"}
_UNHEARD = ("SessionStart", "UserPromptSubmit")


def incoming(payload: Payload) -> Payload:
    payload = dialects.snake_cased(payload)
    event, tool = field(payload, "hook_event_name"), field(payload, "tool_name")
    given, result = payload.get("tool_input"), dialects.mapping(payload.get("tool_result"))
    if event == "Stop" and payload.get("reason") == "shutdown":
        return dialects.ignored()  # it follows SessionEnd, and ends no turn
    if event == "PostToolUse" and tool in _FILE_TOOLS:
        paths = (field(given, name) for name in ("file_path", "target_file"))
        return dialects.touched(payload, _FILE_TOOLS[tool], *paths)
    if event == "PostToolUse" and tool in ("run_terminal_command", "Bash"):
        output = field(result, "output_for_prompt").partition("\n")[2]  # after "exit: 0"
        return dialects.ran(
            payload, output, result.get("exit_code"), interrupted=result.get("timed_out")
        )
    return payload | {"ignores_context": event in _UNHEARD}


def outgoing(payload: Payload, answer: Payload) -> Payload:
    event = field(dialects.snake_cased(payload), "hook_event_name")
    return dialects.in_reply_to(event, answer, _UNHEARD)
