"""Connecting a workspace to a remote, and disconnecting it."""

from __future__ import annotations

import os
from typing import NamedTuple

from sayou_core.errors import InvalidInputError
from sayou_core.store.change import FILE
from sayou_core.sync import address, background, connection, credentials, syncing
from sayou_core.sync.connection import Connection
from sayou_core.sync.dial import dial
from sayou_core.sync.policy import Policy
from sayou_core.sync.remote_state import RemoteState
from sayou_core.sync.remotes.base import Access
from sayou_core.system import disk, extras, home
from sayou_core.system.settings import THROWAWAY, Settings
from sayou_core.text import paths
from sayou_core.workspace.core import Workspace, operation


class Upload(NamedTuple):
    """What a first sync would send, and what it would keep here."""

    notes: int
    sessions: int
    changes: int
    kept_notes: int
    sends_sessions: bool


def checked_url(settings: Settings, url: str) -> str:
    if settings.team_database or settings.private_database == THROWAWAY:
        raise InvalidInputError(
            "The database URL already says where this workspace is kept. Unset it to connect."
        )
    url = address.checked(url, settings)
    if settings.sync_url and address.checked(settings.sync_url, settings) != url:
        raise InvalidInputError("The setting sync.url names another remote. Unset it to connect.")
    if url.startswith("file:"):
        inside = os.path.realpath(address.folder(url)) + os.sep
        if inside.startswith(os.path.join(os.path.realpath(settings.store_home), "workspaces", "")):
            raise InvalidInputError("That folder is inside the workspaces. Name one outside.")
    return url


def try_out(settings: Settings, url: str, key: str | None) -> Access:
    if url.startswith("file:") and os.path.isdir(os.path.dirname(folder := address.folder(url))):
        disk.make_private_folder(folder)
    if url.startswith("s3:"):
        disk.write(home.state(settings.home, extras.WANTS_S3), b"")
    with dial(settings, Connection(url), key) as remote:
        return remote.check()


@operation
def upload(ws: Workspace, access: Access) -> Upload:
    policy = Policy.of(ws.settings, bool(access.is_shared))
    changes = ws.history.select("SELECT * FROM changes")
    heads = [(paths.is_captured(h.key), policy.keeps(h)) for h in ws.history.all_current(kind=FILE)]
    return Upload(
        notes=heads.count((False, False)),
        sessions=heads.count((True, False)),
        changes=sum(not policy.keeps(change) for change in changes),
        kept_notes=heads.count((False, True)),
        sends_sessions=policy.sends_sessions,
    )


@operation
def connect(ws: Workspace, url: str, key: str | None, access: Access) -> str | None:
    """Why the keyring could not have the key, if it could not."""
    settings, cause, key_in = ws.settings, None, None
    if (old := connection.saved(settings)) and (old.url, old.org) != (url, access.org):
        disconnect(ws)
    if key:
        cause = credentials.store(settings, url, key)
        key_in = connection.FILE if cause else connection.KEYRING
    elif old and (old.url, old.org) == (url, access.org):
        key_in = old.key_in
    if access.is_shared is not None:
        RemoteState(ws.history, url).update(shared=access.is_shared, problems="[]")
    connection.save(settings, Connection(url, access.org, access.user, key_in))
    disk.remove(background.path(settings, background.RESTING))
    return cause


def disconnect(ws: Workspace) -> list[str]:
    """Gives warnings. The notes stay, here and on the remote."""

    def work() -> list[str]:
        if not (old := connection.saved(ws.settings)):
            return []
        warning = credentials.remove(ws.settings, old)
        connection.save(ws.settings, None)
        with syncing.alone(ws):
            RemoteState(ws.history, old.url).forget()
        return [warning] if warning else []

    return ws.run(work, synced=False)
