"""`sayou upgrade`"""

from __future__ import annotations

import os
import shlex
import subprocess
import sys

import click

from sayou_core import __version__
from sayou_core.cli import common
from sayou_core.errors import SayouError
from sayou_core.hosts import origin
from sayou_core.text.redact import scrub


@click.command()
@common.dry_run_option
@common.json_option
def upgrade(dry_run: bool, as_json: bool) -> None:
    """Update sayou from wherever this copy was installed."""

    found = origin.find(common.own_path())
    source, shown = scrub(found.origin), [scrub(shlex.join(each)) for each in found.commands]
    click.echo(f"sayou {__version__} came from {source}", err=as_json)
    for command, line in zip(found.commands, shown, strict=True):
        click.echo(f"{'Would run' if dry_run else 'Running'} {line}", err=as_json)
        if not dry_run:
            environment = os.environ | (found.environment or {})
            done = subprocess.run(command, env=environment, stdout=sys.stderr, check=False)
            if done.returncode:
                raise SayouError(
                    f"`{line}` failed, for the reason above. Your notes are untouched. "
                    "Put that right and run `sayou upgrade` again."
                )
    if as_json:
        common.show_json(
            {"origin": source, "commands": shown, "note": found.afterwards, "dry_run": dry_run}
        )
    elif not dry_run:
        check = "`sayou status` shows the version, and any host that needs `sayou init` again."
        click.echo(" ".join(filter(None, ["Done.", found.afterwards, check])))
