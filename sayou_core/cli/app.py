"""The top of the command line."""

from __future__ import annotations

import io
import sys
from functools import cache

import click

from sayou_core import __version__
from sayou_core.cli import files, projects, recall, status
from sayou_core.errors import SayouError
from sayou_core.system import settings
from sayou_core.text.fence import visible
from sayou_core.workspace.core import Workspace


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="sayou", message="%(prog)s %(version)s")
@click.pass_context
def sayou(context: click.Context) -> None:
    """Lasting memory for coding agents. With no command, serves MCP on stdio."""
    if context.invoked_subcommand is None:
        context.invoke(server)


@sayou.command()
def server() -> None:
    """Serve the memory over MCP."""
    from sayou_core.mcp.server import serve_stdio  # the SDK takes a second to import

    if sys.stdin.isatty():
        click.echo("Serving MCP on stdio; Ctrl-D ends it. See `sayou --help`.", err=True)
    serve_stdio(cache(lambda: Workspace(settings.load(), source="mcp")))


@sayou.command("hook")
def hook_command() -> None:
    """Handle one Claude Code hook, given its JSON on stdin. Always exits 0."""
    from sayou_core import hook

    hook.main()


for command in (files.file, recall.recall, status.status, *projects.COMMANDS):
    sayou.add_command(command)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    try:
        sayou(prog_name="sayou")
    except (SayouError, OSError) as error:
        sys.exit(f"Error: {visible(str(error))}")
