"""The bytes of sayou 0.2.2's versions, from its folder or its bucket. It only reads."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from sayou_core.errors import InvalidInputError, NotFoundError, RemoteError
from sayou_core.store.content import digest
from sayou_core.store.folder import Folder
from sayou_core.sync.remotes import buckets
from sayou_core.system.settings import Settings
from sayou_core.text import paths

if TYPE_CHECKING:
    from sayou_core.sync.remotes.blob_store import BlobStore

Row = dict[str, Any]
AHEAD = 16  # objects that are fetched at once
_ON_DISK = "local"


class Unreachable(Exception):
    """Not a SayouError, which would fail one item: every other would wait to fail in turn."""


class Content:
    def __init__(self, settings: Settings, folder: str) -> None:
        self._settings, self._folder = settings, Folder(folder)
        self._shelves: dict[str, BlobStore] = {}
        self._pool = ThreadPoolExecutor(AHEAD)
        self._coming: dict[str, Future[bytes | None]] = {}

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        for shelf in self._shelves.values():
            shelf.close()

    def read(self, version: Row, following: list[Row]) -> bytes:
        """`following` are the versions that will probably be asked for next."""
        if version["s3_bucket"] != _ON_DISK:
            data, place = self._fetch(version, following), f"the bucket {version['s3_bucket']}"
        else:
            found = self._folder.read(paths.file_path(f"./{version['s3_key']}"))
            data, place = found.data if found else None, self._folder.root
        if data is None:
            raise NotFoundError(f"Its content is missing from {place}.")
        if digest(data) != version["content_hash"]:
            raise InvalidInputError("Its content does not match its recorded hash.")
        return data

    def _fetch(self, version: Row, following: list[Row]) -> bytes | None:
        shelf = self._shelf(name := version["s3_bucket"])
        self._coming = {
            row["id"]: self._coming.get(row["id"]) or self._pool.submit(shelf.get, row["s3_key"])
            for row in (version, *following)
            if row["s3_bucket"] == name
        }
        try:
            try:
                return self._coming[version["id"]].result()
            except RemoteError:
                return shelf.get(version["s3_key"])
        except RemoteError as error:
            if error.retry_after is None:
                raise
            raise Unreachable(str(error)) from None

    def _shelf(self, name: str) -> BlobStore:
        """Each version names its bucket, which need not be today's."""
        if not self._settings.has_s3:
            raise NotFoundError(
                f"It is in the S3 bucket {name}. "
                "Set SAYOU_S3_ACCESS_KEY_ID and SAYOU_S3_SECRET_ACCESS_KEY."
            )
        if name not in self._shelves:
            bucket = buckets.of(self._settings._replace(s3_bucket_name=name))
            self._shelves[name] = buckets.open_shelf(bucket._replace(prefix=""))
        return self._shelves[name]
