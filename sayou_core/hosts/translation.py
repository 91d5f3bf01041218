"""Helpers with which the adapters turn a host's hook payload into Claude Code's, and back."""

from __future__ import annotations

from sayou_core.capture.payloads import Payload as Payload


def ignored() -> Payload:
    """A payload for an event that sayou does not handle, so that the hook does nothing."""
    return {"hook_event_name": "Ignored"}


def mapping(value: object) -> Payload:
    """`value` if it is a JSON object, and otherwise an empty one, as a host may send anything."""
    return value if isinstance(value, dict) else {}


def file_call(payload: Payload, tool: str, *paths: object) -> Payload:
    """`payload` as a call of Claude Code's file tool `tool`, such as Edit, on `paths`."""
    names = [path for path in paths if isinstance(path, str) and path]
    if not names:
        return ignored()
    return payload | {"tool_name": tool, "tool_input": {"file_path": names[0], "file_paths": names}}


def shell_call(payload: Payload, output: str, code: object, **details: object) -> Payload:
    """`payload` as a call of Claude Code's Bash tool. `code` is the exit code, if it is known."""
    call = payload | {"tool_name": "Bash"}
    if isinstance(code, int) and code:
        error = f"Exit code {code}\n{output}"
        return call | {"hook_event_name": "PostToolUseFailure", "error": error}
    response = {"stdout": output, "outcome_unknown": not isinstance(code, int), **details}
    return call | {"tool_response": response}


def in_reply_to(event: str, answer: Payload, discarded: tuple[str, ...] = ()) -> Payload:
    """`answer` labelled with the host's own name for the event, since a host rejects any other.

    The context is left out for the events in `discarded`, as the host would not use it.
    """
    rest = dict(answer)
    if (output := rest.pop("hookSpecificOutput", None)) and event not in discarded:
        rest["hookSpecificOutput"] = output | {"hookEventName": event}
    return rest


def snake_cased(payload: Payload) -> Payload:
    """Respell keys such as `sessionId` as `session_id`, and `post_tool_use` as `PostToolUse`."""
    renamed = {
        "".join(f"_{c.lower()}" if c.isupper() else c for c in key): value
        for key, value in payload.items()
    }
    if isinstance(event := renamed.get("hook_event_name"), str):
        renamed["hook_event_name"] = "".join(w[:1].upper() + w[1:] for w in event.split("_"))
    return renamed
