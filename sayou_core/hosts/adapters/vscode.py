"""VS Code. It runs Claude Code's hooks for every tool, and sends some fields in camel case."""

from __future__ import annotations

import os
from typing import Any

from sayou_core.capture.payloads import field
from sayou_core.hosts import folders, translation
from sayou_core.hosts.host import Host
from sayou_core.hosts.translation import Payload

_SHELLS = ("run_in_terminal", "runTerminalCommand")
_EDITS = ("create_file", "createFile", "editFiles", "replace_string_in_file")
_CONTEXT_DISCARDED = ("UserPromptSubmit",)


class VSCode(Host):
    name = "vscode"
    title = "VS Code"
    program = "code"
    syntax = "JSONC"
    servers_key = ("servers",)
    project_config = ".vscode/mcp.json"

    def folder(self) -> str:
        return os.path.join(folders.electron_app_data(), "Code", "User")

    def configs(self) -> tuple[str, ...]:
        return (os.path.join(self.folder(), "mcp.json"),)

    def server_entry(self, command: str) -> dict[str, Any]:
        return {"type": "stdio", "command": command}

    def incoming(self, payload: Payload) -> Payload:
        payload = translation.snake_cased(payload)
        tool, given = field(payload, "tool_name"), translation.mapping(payload.get("tool_input"))
        if "session_id" not in payload:
            return translation.ignored()
        if tool in _SHELLS:
            return translation.shell_call(payload, field(payload, "tool_response"), None)
        if tool in _EDITS:
            files = given["files"] if isinstance(given.get("files"), list) else []
            return translation.file_call(payload, "Edit", given.get("filePath"), *files)
        return payload | {
            "ignores_context": field(payload, "hook_event_name") in _CONTEXT_DISCARDED
        }

    def outgoing(self, payload: Payload, answer: Payload) -> Payload:
        event = field(translation.snake_cased(payload), "hook_event_name")
        return translation.in_reply_to(event, answer, _CONTEXT_DISCARDED)


HOST = VSCode()
