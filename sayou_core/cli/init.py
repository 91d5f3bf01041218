"""`sayou init`"""

from __future__ import annotations

import click

from sayou_core.cli import common
from sayou_core.hosts import register


@click.command()
@click.option("--claude", is_flag=True, help="Claude Code, for every project.")
@click.option("--cursor", is_flag=True, help="Cursor, for this folder.")
@click.option("--windsurf", is_flag=True, help="Windsurf.")
def init(**hosts: bool) -> None:
    """Register the MCP server with a host. With no flag, print the snippet to paste."""
    if not any(hosts.values()):
        common.show_json(register.snippet(common.own_path()))
    for path in (register.config_path(host) for host in hosts if hosts[host]):
        is_new = register.register(path, common.own_path())
        click.echo(f"{'Registered' if is_new else 'Already registered'} in {path}")


COMMANDS = (init,)
