"""From a connection to the remote that serves it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from sayou_core.errors import InvalidInputError
from sayou_core.store import names
from sayou_core.sync import address, credentials
from sayou_core.sync.connection import Connection
from sayou_core.sync.remotes import buckets, serverless
from sayou_core.sync.remotes.base import Remote
from sayou_core.sync.remotes.blob_store import FolderBlobStore
from sayou_core.system import extras
from sayou_core.system.settings import Settings


def needs_key(settings: Settings, url: str) -> bool:
    return url.startswith("http") or (url.startswith("s3:") and not settings.has_s3)


@contextmanager
def dial(settings: Settings, connection: Connection, key: str | None = None) -> Iterator[Remote]:
    """`key` stands in for the one that is kept."""
    url = connection.url
    if settings.team_database:
        extras.require_database(url)
        from sayou_core.sync.sql.database import Database
        from sayou_core.sync.sql.remote import DatabaseRemote

        with closing(Database(settings)) as database:
            yield DatabaseRemote(database, settings.org_id, settings.workspace, settings.user_id)
        return
    if not key and needs_key(settings, url):
        key = credentials.load(settings, connection)[0]
    folder = "/".join(map(names.portable_part, (settings.org_id, settings.workspace)))
    remote: Remote
    if url.startswith("file:"):
        remote = serverless.Serverless(url, FolderBlobStore(address.folder(url)), folder, None)
    elif url.startswith("s3:"):
        shelf = buckets.open_shelf(_bucket(settings, url, key))
        remote = serverless.Serverless(url, shelf, folder, serverless.WINDOW)
    else:
        from sayou_core.sync.remotes.drive import Drive

        remote = Drive(url, settings.workspace, key or "", connection.org)
    with closing(remote):
        yield remote


def whole_s3_key(settings: Settings, key: str) -> str:
    """`ID:SECRET`. The id is no secret, so it may come from the environment instead."""
    key = ":".join(key.split())
    key_id = settings.s3_access_key_id or os.environ.get("AWS_ACCESS_KEY_ID")
    if ":" not in key and not key_id:
        raise InvalidInputError("Give a bucket's key as ACCESS_KEY_ID:SECRET_ACCESS_KEY.")
    return key if ":" in key else f"{key_id}:{key}"


def _bucket(settings: Settings, url: str, key: str | None) -> buckets.Bucket:
    parts, options = urlsplit(url), address.s3_options(url)
    key_id, secret = settings.s3_access_key_id, settings.s3_secret_access_key
    if key:
        key_id, _, secret = whole_s3_key(settings, key).partition(":")
    place = parts.netloc, parts.path, options["region"], options.get("endpoint", "")
    return buckets.Bucket(*place, key_id, secret)
