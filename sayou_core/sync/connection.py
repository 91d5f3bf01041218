"""Which remote a workspace has, if any. Hooks ask this, so it imports little."""

from __future__ import annotations

import os
from typing import NamedTuple

from sayou_core.system import disk
from sayou_core.system.settings import THROWAWAY, Settings
from sayou_core.workspace.core import CONNECTION, folder_of

KEYRING, FILE = "keyring", "file"


class Connection(NamedTuple):
    url: str
    org: str | None = None  # as the drive knows them
    user: str | None = None
    key_in: str | None = None  # KEYRING or FILE


def find(settings: Settings) -> Connection | None:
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

    from sayou_core.sync import address

    url = address.checked(url, settings)
    return found if found and found.url == url else Connection(url)


def saved(settings: Settings) -> Connection | None:
    """What `sayou auth` left."""
    record = disk.read_state(_path(settings))
    known = {name: record[name] for name in Connection._fields if name in record}
    return Connection(**known) if known.get("url") else None


def save(settings: Settings, connection: Connection | None) -> None:
    if connection:
        disk.write_state(_path(settings), connection._asdict(), durable=True)
    else:
        disk.remove(_path(settings))


def _path(settings: Settings) -> str:
    return os.path.join(folder_of(settings), CONNECTION)
