"""Grok. It runs Claude Code's hooks, but sends fields in camel case and has its own tools."""

from __future__ import annotations

import os

from sayou_core.capture.payloads import field
from sayou_core.hosts import folders, translation
from sayou_core.hosts.host import Host
from sayou_core.hosts.translation import Payload

_FILE_TOOLS = {"write": "Write", "search_replace": "Edit", "read_file": "Read"}
_CONTEXT_DISCARDED = ("SessionStart", "UserPromptSubmit")


class Grok(Host):
    name = "grok"
    title = "Grok"
    program = "grok"
    syntax = "TOML"
    servers_key = ("mcp_servers",)

    def folder(self) -> str:
        return folders.from_variable("GROK_HOME", "~/.grok")

    def configs(self) -> tuple[str, ...]:
        return (os.path.join(self.folder(), "config.toml"),)

    def incoming(self, payload: Payload) -> Payload:
        payload = translation.snake_cased(payload)
        event, tool = field(payload, "hook_event_name"), field(payload, "tool_name")
        given, result = payload.get("tool_input"), translation.mapping(payload.get("tool_result"))
        if event == "Stop" and payload.get("reason") == "shutdown":
            # Grok sends this after SessionEnd. It does not mark the end of a turn.
            return translation.ignored()
        if event == "PostToolUse" and tool in _FILE_TOOLS:
            paths = (field(given, name) for name in ("file_path", "target_file"))
            return translation.file_call(payload, _FILE_TOOLS[tool], *paths)
        if event == "PostToolUse" and tool in ("run_terminal_command", "Bash"):
            # The first line only repeats the exit code, as in "exit: 0".
            _, _, output = field(result, "output_for_prompt").partition("\n")
            return translation.shell_call(
                payload, output, result.get("exit_code"), interrupted=result.get("timed_out")
            )
        return payload | {"ignores_context": event in _CONTEXT_DISCARDED}

    def outgoing(self, payload: Payload, answer: Payload) -> Payload:
        event = field(translation.snake_cased(payload), "hook_event_name")
        return translation.in_reply_to(event, answer, _CONTEXT_DISCARDED)


HOST = Grok()
