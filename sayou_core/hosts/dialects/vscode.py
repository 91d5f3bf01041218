"""VS Code runs Claude Code's hooks for every tool, with some fields in camel case."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sayou_core.capture.payloads import field
from sayou_core.hosts import dialects

if TYPE_CHECKING:
    from sayou_core.hosts.dialects import Payload


_SHELLS = ("run_in_terminal", "runTerminalCommand")
_EDITS = ("create_file", "createFile", "editFiles", "replace_string_in_file")
_UNHEARD = ("UserPromptSubmit",)


def incoming(payload: Payload) -> Payload:
    payload = dialects.snake_cased(payload)
    tool, given = field(payload, "tool_name"), dialects.mapping(payload.get("tool_input"))
    if "session_id" not in payload:
        return dialects.ignored()
    if tool in _SHELLS:
        return dialects.ran(payload, field(payload, "tool_response"), None)
    if tool in _EDITS:
        files = given["files"] if isinstance(given.get("files"), list) else []
        return dialects.touched(payload, "Edit", given.get("filePath"), *files)
    return payload | {"ignores_context": field(payload, "hook_event_name") in _UNHEARD}


def outgoing(payload: Payload, answer: Payload) -> Payload:
    event = field(dialects.snake_cased(payload), "hook_event_name")
    return dialects.in_reply_to(event, answer, _UNHEARD)
