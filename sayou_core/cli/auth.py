"""`sayou auth …`"""

from __future__ import annotations

import sys
from typing import Any

import click

from sayou_core.cli import common
from sayou_core.cli.common import json_option, with_workspace
from sayou_core.cli.sync import describe
from sayou_core.errors import SayouError
from sayou_core.sync import account, connection, credentials, remotes, syncing
from sayou_core.text.decode import decode
from sayou_core.text.plural import counted
from sayou_core.workspace.core import Workspace


@click.group(invoke_without_command=True, cls=common.DefaultGroup)
@click.option("--url", help=f"{remotes.url_forms()}.")
@click.option("--key-stdin", is_flag=True, help="Read the key from stdin, and ask nothing.")
@with_workspace
def auth(ws: Workspace, url: str | None, key_stdin: bool) -> None:
    """Connect this workspace to a drive, a bucket or a folder. There is no default one."""
    if key_stdin and not url:
        raise click.UsageError("--key-stdin needs --url.")
    is_asking = not url and sys.stdin.isatty()
    url = account.checked_url(ws.settings, url or click.prompt("The remote's URL", err=True))
    key = _read_key(ws, url, key_stdin)
    access = account.check_access(ws.settings, url, key)
    # A misspelt sync.exclude must be reported before anything is sent.
    common.warn(ws.settings.warnings)
    if access.user:
        common.show_line(f"The drive knows you as {access.user} in {access.org}, a {access.role}.")
    common.show_line(_announcement(account.preview_upload(ws, access)))
    if is_asking:
        click.confirm("Connect?", default=True, abort=True, err=True)
    if cause := account.connect(ws, url, key, access):
        key_file = credentials.file_path(ws.settings, url)
        common.show_line(f"The key is in a file that only you can read, since {cause}: {key_file}")
    elif key:
        common.show_line("The key is in the OS keyring.")
    common.show_line(f"Connected to {url}. `sayou sync` syncs now; sessions and writes do it too.")


def _read_key(ws: Workspace, url: str, from_stdin: bool) -> str | None:
    """The key to store. None if the remote takes no key, or the environment supplies it."""
    scheme = remotes.scheme_of(url)
    if not scheme.key_prompt:
        return None
    if from_stdin:
        text = decode(sys.stdin.buffer.read(4096))
    elif credentials.from_environment() or not scheme.needs_key(ws.settings):
        return None
    else:
        text = click.prompt(scheme.key_prompt, hide_input=sys.stdin.isatty(), err=True)
    return credentials.checked(scheme.complete_key(text, ws.settings))


def _announcement(upload: account.Upload) -> str:
    lines = [
        f"Sync will upload {counted(upload.notes, 'note')} and "
        f"{counted(upload.sessions, 'session note')}, with their history (deleted notes too), "
        f"key-values, links and tag relations: {counted(upload.changes, 'change')} now, and all "
        "later ones."
    ]
    if upload.withheld_notes:
        lines.append(
            f"sync.exclude keeps {counted(upload.withheld_notes, 'note')} on this machine."
        )
    if upload.sends_sessions:
        lines.append("If others can read the remote, set sync.sessions to false first.")
    else:
        lines.append("Session notes stay on this machine, unless you set sync.sessions to true.")
    return "\n".join(lines)


@auth.command()
@json_option
@with_workspace
def status(ws: Workspace, as_json: bool) -> None:
    """Show the remote, the masked key, the last sync and what is pending."""
    state = syncing.status(ws)
    found: dict[str, Any] = {**state, "key": None, "key_in": None}
    lines = describe(state)
    remote = connection.find(ws.settings)
    if remote and credentials.is_needed(ws.settings, remote.url):
        try:
            key, key_in = credentials.load(ws.settings, remote)
        except SayouError as error:
            found["problems"] = [*found["problems"], str(error)]
            lines.append(("Key", str(error)))
        else:
            found |= {"key": credentials.masked(key), "key_in": key_in}
            lines.append(("Key", f"{found['key']} ({key_in})"))
    if as_json:
        common.show_json(found)
    else:
        common.show_fields([("Mode", state["mode"]), *lines])


@auth.command()
@with_workspace
def logout(ws: Workspace) -> None:
    """Disconnect and remove the key. The notes stay, here and on the remote."""
    was_connected = connection.saved(ws.settings)
    common.warn(account.disconnect(ws))
    if remaining := connection.find(ws.settings):
        common.warn([f"the settings still name {remaining.url}. Unset them to stop syncing."])
    click.echo("Disconnected. The notes are kept." if was_connected else "Nothing to log out of.")
