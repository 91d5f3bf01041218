"""`sayou status`"""

from __future__ import annotations

import os
import sys
from typing import Any

import click

from sayou_core import __version__
from sayou_core.cli import common
from sayou_core.cli.common import counted
from sayou_core.errors import StoreError
from sayou_core.exchange import adopt
from sayou_core.sessions import health, journal
from sayou_core.system import projects
from sayou_core.text import dates
from sayou_core.workspace import scopes
from sayou_core.workspace.core import Workspace


@click.command()
@common.json_option
@common.with_workspace
def status(ws: Workspace, as_json: bool) -> None:
    """Show where the memory is, and whether the hooks are working."""
    found = _gather(ws)
    if as_json:
        common.show_json(found)
    else:
        common.show_line("\n".join(f"{label + ':':<11}{text}" for label, text in _lines(found)))
    if found["error"]:
        sys.exit(1)


def _gather(ws: Workspace) -> dict[str, Any]:
    settings = ws.settings
    project = common.project_here(settings.home)
    counts: dict[str | None, tuple[int, int]] | None = None
    warnings, error = list(settings.warnings), None
    try:
        counts = scopes.counts(ws)
        warnings += adopt.warnings(settings) + scopes.warnings(ws)
    except StoreError as problem:
        error = str(problem)  # the rest of the status is what helps to mend it
    last_capture = health.last_capture(settings.home)
    return {
        "version": __version__,
        "mode": "local",
        "command": common.own_path(),
        "home": settings.home,
        "config": settings.config_path,
        "database": os.path.join(ws.folder, "history.db"),
        "files_dir": ws.files_dir,
        "org_id": settings.org_id,
        "user_id": settings.user_id,
        "workspace": settings.workspace,
        "project": project,
        "counts": None if counts is None else {
            "project_notes": counts.get(project, (0, 0))[0],
            "project_sessions": counts.get(project, (0, 0))[1],
            "shared_notes": counts.get(None, (0, 0))[0],
            "total": sum(map(sum, counts.values())),
        },
        "paused": projects.Registry(settings.home).is_paused(project, projects.launch_folder()),
        "disabled": projects.is_disabled(),
        "last_capture": last_capture and dates.iso(last_capture),
        "pending_sessions": sum(each.has_events() for each in journal.everyone(settings.home)),
        "hook_failures": [
            {"hook": hook, "count": it["count"], "error": it["error"], "at": dates.iso(it["time"])}
            for hook, it in health.failures(settings.home).items()
        ],
        "hook_log": health.log_path(settings.home),
        "warnings": warnings,
        "error": error,
    }  # fmt: skip


def _lines(found: dict[str, Any]) -> list[tuple[str, str]]:
    lines = [("Project", found["project"])]
    if counts := found["counts"]:
        here = (
            counted(counts["project_notes"], "note"),
            counted(counts["project_sessions"], "session"),
        )
        rest = f"{counts['shared_notes']:,} shared; {counts['total']:,} in all"
        lines.append(("Memory", f"{here[0]} and {here[1]} here; {rest}"))
    lines += [
        ("Hooks", _hooks(found)),
        ("Storage", found["files_dir"]),
        ("Database", found["database"]),
        ("Workspace", f"{found['workspace']} ({found['mode']})"),
        ("Identity", f"{found['user_id']} in {found['org_id']}"),
        ("Config", found["config"] + ("" if os.path.exists(found["config"]) else " (not created)")),
        ("Command", found["command"]),
        ("Version", found["version"]),
    ]
    for failure in found["hook_failures"]:
        times = counted(failure["count"], "failure")
        lines.append(("Failing", f"{failure['hook']} hook, {times} in a row: {failure['error']}"))
    if found["hook_failures"]:
        lines.append(("Log", found["hook_log"]))
    lines += [("Warning", warning) for warning in found["warnings"][:10]]
    if (more := len(found["warnings"]) - 10) > 0:
        lines.append(("Warning", f"and {more} more, which --json lists"))
    return lines + [("Error", found["error"])] * bool(found["error"])


def _hooks(found: dict[str, Any]) -> str:
    state = "on"
    if found["disabled"]:
        state = "off, by SAYOU_DISABLE"
    elif found["paused"]:
        state = "paused (`sayou resume`)"
    if not found["last_capture"]:
        return f"{state}; nothing captured yet"
    moment = dates.local(dates.parse_moment(found["last_capture"]), "%Y-%m-%d %H:%M")
    return f"{state}; last capture {moment}"
