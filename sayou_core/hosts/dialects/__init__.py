"""Hooks speak Claude Code's dialect inside. This translates for the other hosts.

Each has a module, dialects_<host>.py, with `incoming(payload)` and `outgoing(payload, answer)`.
To Claude Code's fields they may add `tool_input.file_paths`, `tool_response.outcome_unknown` and
`ignores_context`.
"""

from __future__ import annotations

import os
from typing import Any

from sayou_core.system import claude

Payload = dict[str, Any]

CLAUDE = "claude"
_NOBODY = ""
_OTHERS = ("codex", "cursor", "gemini", "grok", "vscode")


def detect(arguments: list[str], payload: Payload) -> str:
    """The host that sent `payload` to `sayou hook ARGUMENTS`."""
    words = [word for argument in arguments for word in argument.split("=", 1)]
    named = dict(zip(words, words[1:])).get("--host")
    if named in _OTHERS:
        return named
    # These run the hooks in Claude Code's settings, so only their fields give them away.
    if "conversation_id" in payload and "workspace_roots" in payload:
        return "cursor"
    if "hookEventName" in payload:
        return "grok" if "workspaceRoot" in payload or "toolName" in payload else "vscode"
    # `sayou init` added this hook, and the plugin came later. It has hooks of its own.
    if named == CLAUDE and claude.has_plugin(os.environ.get("CLAUDE_PROJECT_DIR")):
        return _NOBODY
    return CLAUDE


def incoming(host: str, payload: Payload) -> Payload:
    """`payload` as Claude Code would have sent it."""
    if host == _NOBODY:
        return ignored()
    return payload if host == CLAUDE else _adapter(host).incoming(payload)


def outgoing(host: str, payload: Payload, answer: Payload) -> Payload:
    """`answer`, which is for Claude Code, as `host` reads it. Empty for no output."""
    return _adapter(host).outgoing(payload, answer) if answer and host in _OTHERS else answer


def _adapter(host: str) -> Any:
    return __import__(f"{__name__}.{host}", fromlist=["incoming"])


def ignored() -> Payload:
    """An event that no hook acts on."""
    return {"hook_event_name": "Ignored"}


def mapping(value: object) -> Payload:
    """An object, or an empty one: a host may send anything."""
    return value if isinstance(value, dict) else {}


def touched(payload: Payload, tool: str, *paths: object) -> Payload:
    """`payload` as a call of Edit or Read."""
    names = [path for path in paths if isinstance(path, str) and path]
    if not names:
        return ignored()
    return payload | {"tool_name": tool, "tool_input": {"file_path": names[0], "file_paths": names}}


def ran(payload: Payload, output: str, code: object, **details: object) -> Payload:
    """`payload` as a call of Bash. Claude Code has a separate event for one that failed."""
    call = payload | {"tool_name": "Bash"}
    if isinstance(code, int) and code:
        error = f"Exit code {code}\n{output}"
        return call | {"hook_event_name": "PostToolUseFailure", "error": error}
    response = {"stdout": output, "outcome_unknown": not isinstance(code, int), **details}
    return call | {"tool_response": response}


def in_reply_to(event: str, answer: Payload, unheard: tuple[str, ...] = ()) -> Payload:
    """`answer` under the name of the event that was sent, since a host rejects any other.

    For an `unheard` event, whose context the host discards, it has none.
    """
    rest = dict(answer)
    if (told := rest.pop("hookSpecificOutput", None)) and event not in unheard:
        rest["hookSpecificOutput"] = told | {"hookEventName": event}
    return rest


def snake_cased(payload: Payload) -> Payload:
    """With `session_id` for `sessionId`, and `PostToolUse` for `post_tool_use`."""
    renamed = {
        "".join(f"_{c.lower()}" if c.isupper() else c for c in key): value
        for key, value in payload.items()
    }
    if isinstance(event := renamed.get("hook_event_name"), str):
        renamed["hook_event_name"] = "".join(w[:1].upper() + w[1:] for w in event.split("_"))
    return renamed
