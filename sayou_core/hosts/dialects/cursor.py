"""Cursor can run Claude Code's hooks, but sends its own events and reads its own answers."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from sayou_core.capture.payloads import field
from sayou_core.hosts import dialects

if TYPE_CHECKING:
    from sayou_core.hosts.dialects import Payload


def incoming(payload: Payload) -> Payload:
    payload = dialects.snake_cased(payload)
    roots = payload.get("workspace_roots")
    payload["session_id"] = field(payload, "conversation_id")
    if not payload.get("cwd") and isinstance(roots, list) and roots:
        payload["cwd"] = roots[0]
    event = field(payload, "hook_event_name")
    if event == "BeforeSubmitPrompt":
        return payload | {"hook_event_name": "UserPromptSubmit", "ignores_context": True}
    if field(payload, "tool_name") != "Shell" or payload.get("failure_type") == "permission_denied":
        return payload
    if event == "PostToolUseFailure":
        return payload | {"tool_name": "Bash", "error": field(payload, "error_message")}
    try:
        result = dialects.mapping(json.loads(field(payload, "tool_output")))
    except ValueError:
        result = {}
    output = f"{field(result, 'stdout')}\n{field(result, 'stderr')}"
    return dialects.ran(payload, output, result.get("exitCode"))


def outgoing(payload: Payload, answer: Payload) -> Payload:
    told = answer.get("hookSpecificOutput")
    if not told or told["hookEventName"] == "UserPromptSubmit":
        return {}
    return {"additional_context": told["additionalContext"]}
