"""The one entry for every hook: the host's JSON on stdin, at most one JSON object on stdout.

It always exits 0, since 2 would block a prompt or loop a Stop. Up to `_respond` it uses the
standard library of Python 3.9 only, so that capture works before the plugin has installed itself.
"""

from __future__ import annotations

import gc
import json
import os
import sys
from collections.abc import Iterator
from typing import Any, NoReturn

from sayou_core.capture import health, payloads
from sayou_core.capture.journal import Journal
from sayou_core.errors import InvalidInputError, SayouError
from sayou_core.hosts import dialects
from sayou_core.system import disk, git, home, projects

# Seconds after which a hook gives up. Each is under the timeout in hooks/hooks.json.
TIME_LIMITS = {
    "SessionStart": 8,
    "UserPromptSubmit": 2,
    "PostToolUse": 2,
    "PostToolUseFailure": 2,
    "Stop": 4,
    "PostCompact": 4,
    "SessionEnd": 1.2,
    "Setup": 30,
}
MAX_INPUT_BYTES = 32 * 1024 * 1024
_INPUT, _INSTALL = "input", "install"
_NOT_A_PAYLOAD = "A hook's input was not the JSON object that Claude Code sends."


class _OutOfTime(BaseException):
    """Not an Exception, so that nothing on the way up takes it for one it can handle."""


class _Paused(Exception):
    pass


def main() -> NoReturn:
    # Collecting garbage and unloading modules are a fifth of the life of a process this short.
    gc.disable()
    try:
        if not projects.is_disabled():
            run()
    finally:
        os._exit(0)  # also if recording a failure failed: the host must not be held up by that


def run() -> None:
    sayou_home, name, warning = home.locate(), _INPUT, None
    told: list[str] = []
    sent: dict[str, Any] = {}
    host = dialects.CLAUDE
    try:
        _set_alarm(2)
        sent = _read_payload()
        host = dialects.detect(sys.argv[1:], sent)
        payload = dialects.incoming(host, sent)
        if not payloads.field(payload, "hook_event_name"):
            raise InvalidInputError(_NOT_A_PAYLOAD)
        name = payload["hook_event_name"]
        if name not in TIME_LIMITS:
            return
        _set_alarm(TIME_LIMITS[name])
        for text in _handle(sayou_home, host, name, payload):
            told += filter(None, [text])
        _set_alarm(0)
        health.succeeded(sayou_home, name, _INPUT)
        if name in ("SessionStart", "UserPromptSubmit"):
            warning = _install_warning(sayou_home)
    except _Paused:
        return
    except (Exception, _OutOfTime) as error:
        _set_alarm(0)
        warning = health.failed(sayou_home, name, _describe(error))
    answer: dict[str, Any] = {"systemMessage": warning} if warning else {}
    if told:
        context = "\n\n".join(told)
        answer["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": context}
    if answer := dialects.outgoing(host, sent, answer):
        with open(1, "wb", closefd=False) as stdout:
            stdout.write(json.dumps(answer).encode() + b"\n")


def _read_payload() -> dict[str, Any]:
    if len(data := sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)) > MAX_INPUT_BYTES:
        raise InvalidInputError("A hook's input was over 32 MiB, so that one step is not kept.")
    try:
        payload = json.loads(data.decode("utf-8", "replace").lstrip("\ufeff"))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise InvalidInputError(_NOT_A_PAYLOAD)
    return payload


def _handle(sayou_home: str, host: str, name: str, payload: dict[str, Any]) -> Iterator[str]:
    if not (session_id := payloads.field(payload, "session_id")):
        raise InvalidInputError(f"The input of the {name} hook has no session_id.")
    journal = Journal(sayou_home, session_id)
    registry = projects.Registry(sayou_home)
    known = journal.about()
    about = _whereabouts(registry, known, payload) | {"host": host}
    if registry.is_paused(about["project"], about["folder"]):
        raise _Paused
    if about != known and name != "Setup":
        journal.describe(about)
    events = payloads.events(payload, about["folder"])
    if events:
        journal.append(events)
        health.captured(sayou_home)
    if name in ("SessionStart", "SessionEnd"):
        journal.set_ended(name == "SessionEnd")
    noticed = None
    if name.startswith("PostToolUse"):
        from sayou_core.sessions.inject import triggers

        if not (noticed := triggers.notice(journal, about, payload, events)):
            return
    elif payloads.is_from_host(payload):
        return
    is_plugin = bool(os.environ.get("CLAUDE_PLUGIN_DATA"))
    try:
        if is_plugin and sys.version_info < (3, 11):
            raise ImportError
        if noticed:
            from sayou_core.sessions import lifecycle

            yield lifecycle.tool_used(journal, about["project"], noticed)
        else:
            yield from _respond(name, payload, journal, about["project"], events)
    except ImportError:
        if not is_plugin:
            raise
        # Not installed yet. The journal keeps the events, and a later prompt brings the briefing.
        if name == "SessionStart" and payloads.field(payload, "source") != "resume":
            disk.remove(journal.file("context.json"))


def _install_warning(sayou_home: str) -> str | None:
    """The plugin's server has no way to tell the user that it could not install itself."""
    if not (data := os.environ.get("CLAUDE_PLUGIN_DATA")):
        return None
    if cause := disk.read(os.path.join(data, "install-failure.txt")):
        return health.failed(sayou_home, _INSTALL, cause.decode(), warn_after=1)
    health.succeeded(sayou_home, _INSTALL)
    return None


def _whereabouts(
    registry: projects.Registry, known: dict[str, Any], payload: dict[str, Any]
) -> dict[str, Any]:
    """The payload's `cwd` follows the agent's `cd`, so it names the project only once."""
    folder = (
        os.environ.get("CLAUDE_PROJECT_DIR")
        or known.get("folder")
        or payloads.field(payload, "cwd")
        or os.getcwd()
    )
    is_removed = known.get("folder") == folder and not os.path.isdir(folder)
    return {
        "folder": folder,
        "checkout": git.working_root(folder, payloads.field(payload, "cwd") or folder),
        "project": known["project"] if is_removed else registry.project_of(folder),
        # Empty means "as config.yaml says", whatever the environment of whoever summarises it.
        "workspace": {
            "org_id": os.environ.get("SAYOU_ORG_ID", ""),
            "workspace": os.environ.get("SAYOU_WORKSPACE_SLUG", ""),
            "database_url": home.without_secrets(os.environ.get("SAYOU_DATABASE_URL", "")),
        },
    }


def _respond(
    name: str, payload: dict[str, Any], journal: Journal, project: str, events: list[dict[str, Any]]
) -> Iterator[str]:
    if name == "SessionEnd" and not journal.has_events():
        _request_sync()
        return
    if name == "UserPromptSubmit" and payload.get("ignores_context"):
        return

    from sayou_core.sessions import lifecycle

    if name in ("SessionStart", "Setup"):
        from sayou_core.exchange.sayou022 import takeover
        from sayou_core.system import settings

        takeover.once(settings.load())
    if name == "SessionStart" and payload.get("ignores_context"):
        lifecycle.carry_on(journal, None)  # the host would throw a briefing away
    elif name == "SessionStart":
        source = payloads.field(payload, "source")
        if source in ("resume", "fork"):
            idle = payload.get("seconds_since_last_response") if source == "fork" else None
            lifecycle.carry_on(journal, idle if isinstance(idle, (int, float)) else None)
        else:
            yield from lifecycle.start(journal, project)
    elif name == "UserPromptSubmit":
        yield from lifecycle.prompt(journal, project, events[0].get("text", "") if events else "")
    elif name == "Setup":
        lifecycle.maintain()
    else:
        lifecycle.turn_ended(journal)
    if name in ("SessionStart", "SessionEnd"):
        _request_sync()


def _request_sync() -> None:
    from sayou_core.sync import background
    from sayou_core.system import settings

    background.request(settings.load())


def _set_alarm(seconds: float) -> None:
    import _signal as signal  # type: ignore[import-not-found]  # without its slow enums

    def ring(*_: object) -> None:
        raise _OutOfTime

    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGALRM, ring)
        signal.setitimer(signal.ITIMER_REAL, seconds)


def _describe(error: BaseException) -> str:
    if isinstance(error, _OutOfTime):
        return "A hook ran out of time. Check that the disk of SAYOU_HOME is responding."
    if isinstance(error, SayouError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error}. Check that the disk has free space and that you may write there."
    # Not the message, which could quote the payload.
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    place = trace and f"{os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}"
    return f"A bug in sayou: {type(error).__name__} at {place}. Please report it."
