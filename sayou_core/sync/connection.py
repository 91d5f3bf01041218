"""Which remote a workspace is connected to, if any."""

from __future__ import annotations

import os
from typing import NamedTuple

from sayou_core.system import disk
from sayou_core.system.settings import THROWAWAY, Settings
from sayou_core.workspace.core import CONNECTION, folder_of

KEYRING, FILE = "keyring", "file"


class Connection(NamedTuple):
    url: str
    # The org and user that a drive reported for the key. Other remotes have none.
    org: str | None = None
    user: str | None = None
    key_in: str | None = None  # Where the key is stored: KEYRING or FILE.


def find(settings: Settings) -> Connection | None:
    """The connection in force. A remote that the settings name outranks the saved one."""
    if settings.private_database == THROWAWAY:
        return None
    if settings.team_database:
        return Connection(settings.team_database)
    found = saved(settings)
    url = settings.sync_url
    if not (url or found) and settings.has_s3 and settings.s3_bucket_name:
        url = f"s3://{settings.s3_bucket_name}/sayou"
    if not url:
        return found

    # Imported late, since hooks call this function and most workspaces have no such setting.
    from sayou_core.sync import remotes

    url = remotes.normalize(url, settings)
    return found if found and found.url == url else Connection(url)


def saved(settings: Settings) -> Connection | None:
    """The connection that `sayou auth` saved."""
    stored = disk.read_state(_path(settings))
    known = {name: stored[name] for name in Connection._fields if name in stored}
    return Connection(**known) if known.get("url") else None


def save(settings: Settings, connection: Connection | None) -> None:
    if connection:
        disk.write_state(_path(settings), connection._asdict(), durable=True)
    else:
        disk.remove(_path(settings))


def _path(settings: Settings) -> str:
    return os.path.join(folder_of(settings), CONNECTION)
