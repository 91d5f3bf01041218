"""Cursor. It can run Claude Code's hooks, but has its own events and its own form of answer."""

from __future__ import annotations

import json
import os

from sayou_core.capture.payloads import field
from sayou_core.hosts import folders, translation
from sayou_core.hosts.host import Host
from sayou_core.hosts.translation import Payload


class Cursor(Host):
    name = "cursor"
    title = "Cursor"
    program = "cursor"
    syntax = "JSONC"
    project_config = ".cursor/mcp.json"

    def folder(self) -> str:
        return folders.absolute("~/.cursor")

    def configs(self) -> tuple[str, ...]:
        return (os.path.join(self.folder(), "mcp.json"),)

    def incoming(self, payload: Payload) -> Payload:
        payload = translation.snake_cased(payload)
        roots = payload.get("workspace_roots")
        payload["session_id"] = field(payload, "conversation_id")
        if not payload.get("cwd") and isinstance(roots, list) and roots:
            payload["cwd"] = roots[0]
        event = field(payload, "hook_event_name")
        if event == "BeforeSubmitPrompt":
            return payload | {"hook_event_name": "UserPromptSubmit", "ignores_context": True}
        if (
            field(payload, "tool_name") != "Shell"
            or payload.get("failure_type") == "permission_denied"
        ):
            return payload
        if event == "PostToolUseFailure":
            return payload | {"tool_name": "Bash", "error": field(payload, "error_message")}
        try:
            result = translation.mapping(json.loads(field(payload, "tool_output")))
        except ValueError:
            result = {}
        output = f"{field(result, 'stdout')}\n{field(result, 'stderr')}"
        return translation.shell_call(payload, output, result.get("exitCode"))

    def outgoing(self, payload: Payload, answer: Payload) -> Payload:
        output = answer.get("hookSpecificOutput")
        if not output or output["hookEventName"] == "UserPromptSubmit":
            return {}
        return {"additional_context": output["additionalContext"]}


HOST = Cursor()
