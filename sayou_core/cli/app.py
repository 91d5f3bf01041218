"""The top of the command line."""

from __future__ import annotations

import io
import sqlite3
import sys
from functools import cache

import click
from click.shell_completion import shell_complete

from sayou_core import __version__
from sayou_core.cli import (
    auth,
    drive,
    exchange,
    files,
    graph,
    init,
    kv,
    projects,
    recall,
    records,
    status,
    store,
    sync,
)
from sayou_core.errors import SayouError
from sayou_core.exchange import adopt
from sayou_core.system import settings
from sayou_core.text.fence import visible


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="sayou", message="%(prog)s %(version)s")
@click.pass_context
def sayou(context: click.Context) -> None:
    """Lasting memory for coding agents. With no command, serves MCP on stdio."""
    if context.invoked_subcommand is None:
        context.invoke(server)


@sayou.command()
@click.option("--transport", type=click.Choice(["stdio", "http"]), default="stdio")
@click.option("--host", default="127.0.0.1", show_default=True, help="For http.")
@click.option("--port", type=click.IntRange(0, 65535), default=8080, show_default=True)
@click.option(
    "--tools", type=click.Choice(["all", "amp"]), default="all", help="amp: only AMP's six."
)
def server(transport: str, host: str, port: int, tools: str) -> None:
    """Serve the memory over MCP."""
    from sayou_core.mcp.server import serve_http, serve_stdio  # the SDK takes a second to import

    workspace = cache(lambda: adopt.workspace(settings.load(), "mcp"))
    if transport == "http":
        click.echo(
            f"Serving MCP at http://{host}:{port}/mcp with no authentication: whoever can reach "
            "that address can read and change every note.",
            err=True,
        )
        serve_http(workspace, host, port, tools)
        return
    if sys.stdin.isatty():
        click.echo("Serving MCP on stdio; Ctrl-D ends it. See `sayou --help`.", err=True)
    serve_stdio(workspace, tools)


@sayou.command("hook")
@click.option("--host", expose_value=False, help="Who sends it, if not Claude Code.")
def hook_command() -> None:
    """Handle one hook, given its JSON on stdin. Always exits 0."""
    from sayou_core import hook

    hook.main()


@sayou.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands: eval "$(sayou completion bash)"."""
    shell_complete(sayou, {}, "sayou", "_SAYOU_COMPLETE", f"{shell}_source")


for command in (
    *(files.file, kv.kv, graph.graph, recall.recall, status.status),
    *(auth.auth, sync.sync, drive.drive),
    *(each for group in (projects, exchange, store, init, records) for each in group.COMMANDS),
):
    sayou.add_command(command)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    try:
        sayou(prog_name="sayou")
    except (SayouError, OSError, sqlite3.Error) as error:
        sys.exit(f"Error: {visible(str(error))}")
