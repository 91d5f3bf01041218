"""Options and output that the commands share."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Any

import click

from sayou_core.system import projects, settings
from sayou_core.text.fence import visible
from sayou_core.workspace.core import Workspace

Command = Callable[..., None]

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
source_option = click.option("--source", help="A label for what made the change.")


def with_workspace(command: Command) -> Command:
    """Add the options that choose a workspace, and pass that workspace first."""

    @click.option("-w", "--workspace", help="The workspace's slug.")
    @click.option("--org-id", help="The workspace's organisation.")
    @click.option("--user-id", help="Who the changes are by.")
    @wraps(command)
    def run(workspace: str | None, org_id: str | None, user_id: str | None, **rest: Any) -> None:
        chosen = settings.load(workspace=workspace, org_id=org_id, user_id=user_id)
        with Workspace(chosen, source="cli") as ws:
            command(ws, **rest)

    return run


def project_here(home: str, *, remember: bool = False) -> str:
    return projects.Registry(home).project_of(projects.launch_folder(), remember=remember)


def show_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2, ensure_ascii=False))


def wants_json(as_json: bool) -> bool:
    """Tables and sentences are for people; a pipe gets JSON."""
    return as_json or not sys.stdout.isatty()


def report(result: Any, as_json: bool, sentence: str) -> None:
    if wants_json(as_json):
        show_json(result)
    else:
        show_text(sentence)


def show_text(text: str) -> None:
    """Exact into a pipe. At a terminal, stored text must not be able to send it commands."""
    sys.stdout.write(visible(text.removesuffix("\n")) + "\n" if sys.stdout.isatty() else text)


def show_line(text: str) -> None:
    show_text(text + "\n")


def show_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(name, overflow="fold") for name in columns), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(visible(str(cell))) for cell in row))
    Console().print(table)


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        click.echo(f"Warning: {visible(message)}", err=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
