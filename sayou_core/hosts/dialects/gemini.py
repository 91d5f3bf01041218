"""Gemini CLI has its own names for events and tools, and reports a command's end in prose."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from sayou_core.capture.payloads import field
from sayou_core.hosts import dialects

if TYPE_CHECKING:
    from sayou_core.hosts.dialects import Payload


EVENTS = {
    "SessionStart": "SessionStart",
    "BeforeAgent": "UserPromptSubmit",
    "AfterTool": "PostToolUse",
    "AfterAgent": "Stop",
    "SessionEnd": "SessionEnd",
}
TOOLS = {"write_file": "Write", "replace": "Edit", "read_file": "Read", "run_shell_command": "Bash"}

# What the host adds to the user's words: our own briefing, and the files named with @.
_ADDED = r"(?s)<hook_context>.*?</hook_context>|--- Content from referenced files ---.*"
_TRAILER = r"(?:\n(?:Exit Code|Signal|Background PIDs|Process Group PGID): [^\n]*)+\Z"


def incoming(payload: Payload) -> Payload:
    event = field(payload, "hook_event_name")
    payload = payload | {"hook_event_name": EVENTS.get(event, event)}
    if event == "AfterTool":
        return _tool_call(payload)
    reply = field(payload, "prompt_response")
    return payload | {
        "prompt": re.sub(_ADDED, "", field(payload, "prompt")).strip(),
        "last_assistant_message": "" if reply == "[no response text]" else reply,
    }


def outgoing(payload: Payload, answer: Payload) -> Payload:
    return dialects.in_reply_to(field(payload, "hook_event_name"), answer)


def _tool_call(payload: Payload) -> Payload:
    tool = TOOLS.get(field(payload, "tool_name"))
    response = dialects.mapping(payload.get("tool_response"))
    if not tool or (tool != "Bash" and response.get("error")):
        return dialects.ignored()
    if tool != "Bash":
        return dialects.touched(payload, tool, field(payload.get("tool_input"), "file_path"))
    report = field(response, "llmContent").removeprefix("<untrusted_context>\n")
    report = report.removesuffix("\n</untrusted_context>")
    if report.startswith("Command moved to background"):
        return dialects.ran(payload, "", 0, backgroundTaskId="unnamed")
    if re.match(r"Command was (?:automatically )?cancelled", report):
        return dialects.ran(payload, "", 0, interrupted=True)
    trailer = found[0] if (found := re.search(_TRAILER, report[-1000:])) else ""
    output = report.removesuffix(trailer).removeprefix("Output: ")
    if codes := re.findall(r"Exit Code: (-?\d{1,10})", trailer):
        return dialects.ran(payload, output, int(codes[-1]))
    if error := field(response.get("error"), "message"):
        failure = {"hook_event_name": "PostToolUseFailure", "tool_name": tool, "error": error}
        return payload | failure
    # A code of 0 is not mentioned.
    code = 0 if report.startswith("Output: ") else None
    return dialects.ran(payload, output, code, interrupted="Signal: " in trailer)
