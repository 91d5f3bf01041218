"""`sayou init` and `sayou uninstall`"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

import click

from sayou_core.cli import common
from sayou_core.errors import NotFoundError, SayouError
from sayou_core.hosts import plugin_files, receipts, servers, setup, shell, table
from sayou_core.hosts.launch import Launch
from sayou_core.hosts.plan import Plan, Step
from sayou_core.hosts.receipts import Receipts
from sayou_core.system import home

_TARGETS = (*table.HOSTS, shell.NAME)  # Everything that can be set up, in the order of the report.
# For each action on a file, the heading of the report and the heading in a dry run.
_HEADINGS = {
    "wrote": ("Registered with {}", "Would register with {}"),
    "removed": ("Removed from {}", "Would remove from {}"),
    "kept": ("Already set up: {}", "Already set up: {}"),
}


def _host_options(command: common.Command) -> common.Command:
    for name, host in reversed(table.hosts().items()):
        command = click.option(f"--{name}", is_flag=True, help=host.flag_help())(command)
    return command


@click.command()
@_host_options
@click.option("--auto", is_flag=True, help="Every host that is installed, for all folders.")
@click.option("--global", "everywhere", is_flag=True, help="Cursor or VS Code, for all folders.")
@click.option("--no-hooks", is_flag=True, help="Tools and skills only: capture nothing.")
@click.option("--path", is_flag=True, help="Put this `sayou` command on your PATH.")
@common.dry_run_option
@common.json_option
def init(auto: bool, everywhere: bool, no_hooks: bool, **flags: bool) -> None:
    """Set hosts up to use sayou. With no flag, print what to paste into any other."""

    launch = Launch.of(shell.behind_our_link(Receipts(home.locate()), common.own_path()))
    hosts = table.hosts()
    found = [name for name, host in hosts.items() if auto and setup.is_installed(host)]
    names = [name for name in _TARGETS if flags[name] or name in found]

    def prepare(plan: Plan) -> None:
        if plan.host == shell.NAME:
            shell.install(plan, launch.command)
        else:
            is_global = everywhere or not flags[plan.host]
            setup.install(
                plan, hosts[plan.host], launch, with_hooks=not no_hooks, everywhere=is_global
            )

    if names:
        _report(_carry_out(names, prepare, flags["dry_run"]), flags["dry_run"], flags["as_json"])
    elif auto:
        raise NotFoundError(
            "No host that sayou knows is installed. Name one, as in `sayou init --codex`, or run "
            "`sayou init` for what to paste into another."
        )
    elif flags["as_json"]:
        common.show_json(servers.snippet(launch) | {"agents_md": plugin_files.instructions(launch)})
    else:
        click.echo("For a host that speaks MCP, add this to its configuration:\n")
        common.show_json(servers.snippet(launch))
        click.echo("\nFor one that has only a shell, add this to AGENTS.md:\n")
        common.show_line(plugin_files.instructions(launch))
        click.echo("\n`sayou init --auto` sets up the hosts that it knows; --help lists them.")


@click.command()
@click.argument("names", metavar="[HOST]...", nargs=-1, type=click.Choice(_TARGETS))
@common.dry_run_option
@common.json_option
def uninstall(names: tuple[str, ...], dry_run: bool, as_json: bool) -> None:
    """Take back what `sayou init` added to these hosts, or to all. The notes stay.

    HOST is a flag of `sayou init` without its dashes, such as codex or path.
    """

    results = _carry_out(list(dict.fromkeys(names)) or _TARGETS, setup.uninstall, dry_run)
    results = [each for each in results if each["files"] or each["notes"] or each["error"]]
    ending = f"Your notes are still in {home.locate()}"
    _report(results, dry_run, as_json, ending if results else f"Nothing to take back. {ending}")


def _carry_out(
    names: Sequence[str], prepare: Callable[[Plan], None], dry_run: bool
) -> list[dict[str, Any]]:
    """Plan and make the changes for each of `names`. A failure for one does not stop the rest."""

    titles = {name: host.title for name, host in table.hosts().items()} | {shell.NAME: "PATH"}
    results = []
    with receipts.opened(home.locate(), to_change=not dry_run) as known:
        for name in names:
            plan, error = Plan(known, name), None
            try:
                prepare(plan)
                if dry_run:
                    plan.dry_run()
                else:
                    plan.carry_out()
            except SayouError as problem:
                error = str(problem)
            except OSError as problem:
                error = f"{problem}. Put that right and run the command again."
            results.append(
                {
                    "host": name,
                    "title": titles[name],
                    "files": [_file(s) for s in plan.done if s.changes or not s.is_removal],
                    "notes": [] if error else plan.notes,
                    "error": error,
                }
            )
    return results


def _file(step: Step) -> dict[str, Any]:
    action = "removed" if step.is_removal else "wrote" if step.changes else "kept"
    return {"path": step.receipt.path, "what": step.what, "action": action, "backup": step.backup}


def _report(results: list[dict[str, Any]], dry_run: bool, as_json: bool, ending: str = "") -> None:
    if as_json:
        common.show_json({"hosts": results, "dry_run": dry_run})
    for result in results:
        if not as_json and (result["files"] or result["notes"]):
            common.show_line("\n  ".join(_lines(result, dry_run)))
        if result["error"]:
            click.echo(f"Error: {result['title']}: {result['error']}", err=True)
    if ending and not as_json:
        common.show_line(ending)
    if any(result["error"] for result in results):
        sys.exit(1)


def _lines(result: dict[str, Any], dry_run: bool) -> list[str]:
    actions = [action for action in _HEADINGS if action in [f["action"] for f in result["files"]]]
    heading, dry_run_heading = _HEADINGS[actions[0]] if actions else ("{}", "{}")
    lines = [(dry_run_heading if dry_run else heading).format(result["title"])]
    skills: dict[tuple[str, str], list[str]] = {}
    for file in result["files"]:
        how = "" if file["action"] == actions[0] else f" ({file['action']})"
        if file["what"] == "skill":
            folder, name = os.path.split(os.path.dirname(file["path"]))
            skills.setdefault((how, folder), []).append(name)
        else:
            backup = f" (backup: {os.path.basename(file['backup'])})" if file["backup"] else ""
            lines.append(f"{file['what']}: {file['path']}{backup}{how}")
    lines += [f"skills: {', '.join(names)} in {at}{how}" for (how, at), names in skills.items()]
    return [*lines, *result["notes"]]
