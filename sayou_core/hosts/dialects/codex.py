"""Codex has Claude Code's events and fields, but edits by patch and leaves out exit codes."""

from __future__ import annotations

import json
import os
import re
from typing import TYPE_CHECKING

from sayou_core.capture.payloads import field
from sayou_core.hosts import dialects

if TYPE_CHECKING:
    from sayou_core.hosts.dialects import Payload


_TAIL_BYTES = 2 * 1024 * 1024


def incoming(payload: Payload) -> Payload:
    tool, output = field(payload, "tool_name"), field(payload, "tool_response")
    if tool == "apply_patch":
        return dialects.touched(payload, "Edit", *re.findall(r"(?m)^[AMD] ([^\r\n]+)", output))
    if tool == "Bash":
        return dialects.ran(payload, output, _exit_code(payload))
    if prompt := field(payload, "prompt"):
        # A skill is called with a dollar sign.
        return payload | {"prompt": re.sub(r"^\s*\$(?=(?:ws|save|recall)(?!\S))", "/", prompt)}
    return payload


def outgoing(payload: Payload, answer: Payload) -> Payload:
    return dialects.in_reply_to(field(payload, "hook_event_name"), answer)


def _exit_code(payload: Payload) -> object:
    """From the transcript, where the call has just been recorded. `--ephemeral` keeps none."""
    path, call = field(payload, "transcript_path"), field(payload, "tool_use_id")
    if not call or not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            file.seek(max(os.path.getsize(path) - _TAIL_BYTES, 0))
            lines = file.read().split(b"\n")
    except OSError:
        return None
    mark = json.dumps(call).encode()
    for line in reversed(lines):
        if mark in line and b'"exit_code"' in line:
            try:
                item = json.loads(line)["payload"]["item"]
                if item["id"] == call:
                    return item["exit_code"]
            except (ValueError, LookupError, TypeError):
                continue  # cut short, or another kind of record
    return None
