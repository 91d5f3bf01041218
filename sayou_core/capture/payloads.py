"""From a hook's payload to the events worth keeping. All text is scrubbed here, then cut."""

from __future__ import annotations

import os
import re
import time
from typing import TYPE_CHECKING, Any

from sayou_core.capture import commands
from sayou_core.system import claude, git
from sayou_core.text.redact import scrub
from sayou_core.text.tokens import clip_middle, one_line

if TYPE_CHECKING:
    from sayou_core.capture.journal import Event

Payload = dict[str, Any]

PROMPT_CHARS = 2000
PASTE_CHARS = 900
REPLY_CHARS = 4000
COMPACTION_CHARS = 12_000
COMMAND_CHARS = 300

_MAX_FILES = 200
_EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_SHELL_TOOLS = ("Bash", "PowerShell")
_HOST_PROMPTS = ("<task-notification", "<system-reminder", "<local-command-", "<command-name")
_OUR_SKILLS = [f"/{prefix}{name}" for prefix in ("", "sayou:") for name in ("ws", "save", "recall")]


def field(payload: Any, name: str) -> str:
    """A text field, or the empty string: a host may send anything."""
    value = payload.get(name) if isinstance(payload, dict) else None
    return value if isinstance(value, str) else ""


def is_from_host(payload: Payload) -> bool:
    return field(payload, "prompt").lstrip().startswith(_HOST_PROMPTS)


def events(payload: Payload, folder: str, *, is_live: bool = True) -> list[Event]:
    """`folder` is where the session was started. Of a past one, the checkout can tell nothing."""
    name, tool = field(payload, "hook_event_name"), field(payload, "tool_name")
    if name == "UserPromptSubmit" and not is_from_host(payload):
        return _prompt(payload, folder, is_live)
    if name == "PostToolUse" and tool in _EDIT_TOOLS:
        return _edit(payload, folder)
    if name in ("PostToolUse", "PostToolUseFailure") and tool in _SHELL_TOOLS:
        return _command(payload, folder, is_live)
    if name == "Stop":
        return [_text("reply", scrub(field(payload, "last_assistant_message")), REPLY_CHARS)]
    if name == "PostCompact":
        # The analysis is the model's scratch work.
        summary = scrub(field(payload, "compact_summary"))
        summary = re.sub(r"(?s)<analysis>.*?(?:</analysis>|(?=<summary>))|</?summary>", "", summary)
        return [_text("compaction", summary, COMPACTION_CHARS)] if summary.strip() else []
    return []


def _text(kind: str, text: str, limit: int) -> Event:
    return {"kind": kind, "text": clip_middle(text.strip(), limit)}


def _prompt(payload: Payload, folder: str, is_live: bool) -> list[Event]:
    prompt = scrub(field(payload, "prompt")).strip()
    if "<pasted_content" in prompt:
        paste = r"(?s)<pasted_content[^>]*>(.*?)(?:</pasted_content[^>]*>|\Z)"
        prompt = re.sub(paste, _as_code, prompt).strip()
    if not prompt:
        return []
    if prompt.split(None, 1)[0] in _OUR_SKILLS:
        return [{"kind": "aside"}]  # the reply will quote the memory back
    checkout = git.find(field(payload, "cwd") or folder) if is_live else None
    branch = checkout.branch() if checkout else field(payload, "branch") or None
    at = {"branch": branch and one_line(branch, 100), "commit": checkout and checkout.commit()}
    return [{**_text("prompt", prompt, PROMPT_CHARS), **at}]


def _as_code(paste: re.Match[str]) -> str:
    """Short and fenced, so that the user's own words name the session and survive the cut."""
    return f"\n~~~~\n{clip_middle(paste[1].strip(), PASTE_CHARS)}\n~~~~\n"


def _edit(payload: Payload, folder: str) -> list[Event]:
    return [
        {"kind": "file", "path": one_line(scrub(label), 300), "root": root}
        for label, root in files_of(payload, folder).items()
    ]


def files_of(payload: Payload, folder: str) -> dict[str, str]:
    """The files that a tool was given, each with the root of the checkout that it is named from."""
    given, found = payload.get("tool_input"), {}
    several = given.get("file_paths") if isinstance(given, dict) else None  # in one patch
    paths = [field(given, "file_path") or field(given, "notebook_path")]
    for path in paths + (several[:_MAX_FILES] if isinstance(several, list) else []):
        if isinstance(path, str) and path and "\0" not in path:
            parent, name = os.path.split(os.path.join(field(payload, "cwd") or folder, path))
            root = git.working_root(folder, parent)  # the agent may have entered a worktree
            if label := _file_label(os.path.join(os.path.realpath(parent), name), root):
                found[label] = root
    return found


def _file_label(path: str, root: str) -> str | None:
    """Relative to its checkout, so that a later agent stays in its own."""
    user = os.path.realpath(os.path.expanduser("~"))
    if _within(path, root):
        return os.path.relpath(path, root).replace(os.sep, "/")
    # Scratch files and the host's own plans and memories are not the user's work.
    if _within(path, user) and not _within(path, os.path.realpath(claude.folder())):
        return f"~/{os.path.relpath(path, user)}"
    return None


def _within(path: str, folder: str) -> bool:
    return path.startswith(folder.rstrip(os.sep) + os.sep)


def _command(payload: Payload, folder: str, is_live: bool) -> list[Event]:
    raw = field(payload.get("tool_input"), "command")
    if not raw.strip() or commands.only_looks(raw[:20_000]):
        return []
    command = _relative(commands.without_files(scrub(raw)), folder)
    event = {"kind": "command", "text": one_line(command, COMMAND_CHARS)}
    outcome = _outcome(payload, command)
    if outcome["outcome"] == "failed":
        from sayou_core.capture import signatures

        output = _relative(outcome["error"], folder)
        outcome.update(error=commands.excerpt(output), signatures=signatures.of(output))
    return [{**event, **outcome}, *_commits(payload, command, folder, is_live)]


def _outcome(payload: Payload, command: str) -> Event:
    response = payload.get("tool_response")
    details = response if isinstance(response, dict) else {}
    if payload.get("is_interrupt") or details.get("interrupted"):
        return {"outcome": "interrupted"}
    if payload["hook_event_name"] == "PostToolUseFailure":
        error = scrub(field(payload, "error"))
        first, _, rest = error.partition("\n")
        code = first.removeprefix("Exit code ")
        if code.isdecimal() and len(code) < 12:
            return {"outcome": "failed", "code": int(code), "error": rest}
        return {"outcome": "failed", "error": error}
    if details.get("outcome_unknown") is True:  # the host gave no exit code
        return {"outcome": "unknown"}
    if details.get("backgroundTaskId"):
        return {"outcome": "started"}
    output = f"{field(response, 'stdout')}\n{field(response, 'stderr')}"
    outcome = commands.hidden_outcome(command, output)
    return {"outcome": outcome, **({"error": scrub(output)} if outcome == "failed" else {})}


def _commits(payload: Payload, command: str, folder: str, is_live: bool) -> list[Event]:
    if "git" not in command or "commit" not in command:
        return []
    output = scrub(field(payload.get("tool_response"), "stdout") or field(payload, "error"))
    found = re.findall(r"(?m)^\[[^\]\n]{1,200} ([0-9a-f]{7,64})\] (.+)", output)
    checkout = git.find(field(payload, "cwd") or folder)
    if is_live and checkout and not found:  # `git commit -q` prints nothing
        took = payload.get("duration_ms")
        since = time.time() - (took / 1000 if isinstance(took, (int, float)) else 0) - 3
        found = [(sha, scrub(subject)) for sha, subject in checkout.commits_since(since)]
    return [
        {"kind": "commit", "sha": sha[:7], "subject": one_line(subject, 150)}
        for sha, subject in found[-10:]
    ]


def _relative(text: str, folder: str) -> str:
    checkout = git.find(folder)
    root = checkout.root if checkout else folder
    if len(root) < 5 or root not in text:
        return text
    text = re.sub(rf"""^cd ["']?{re.escape(root)}/?["']? *&& *""", "", text)
    return re.sub(rf"(?<![\w/.-]){re.escape(root)}(?:/(?=[\w.])|(?![\w.-]))", _inside, text)


def _inside(found: re.Match[str]) -> str:
    return "" if found[0].endswith("/") else "."
