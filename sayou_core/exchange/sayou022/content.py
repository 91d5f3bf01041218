"""Reading the content of sayou 0.2.2's versions from its folder or its bucket."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from sayou_core.errors import InvalidInputError, NotFoundError, RemoteError
from sayou_core.store.content import digest
from sayou_core.store.folder import Folder
from sayou_core.sync.remotes.blob_store import BlobStore
from sayou_core.sync.remotes.buckets import Bucket
from sayou_core.system.settings import Settings
from sayou_core.text import paths

Row = dict[str, Any]
PREFETCH = 16  # This many objects are fetched from a bucket at once.
_ON_DISK = "local"  # The `s3_bucket` of a version whose content is in the storage folder.


class Unreachable(Exception):
    """The bucket cannot be reached, which must stop the whole import.

    A SayouError would fail only one item, and every later item would then wait for a timeout too.
    """


class Content:
    def __init__(self, settings: Settings, folder: str) -> None:
        self._settings, self._folder = settings, Folder(folder)
        self._buckets: dict[str, BlobStore] = {}
        self._pool = ThreadPoolExecutor(PREFETCH)
        self._prefetched: dict[str, Future[bytes | None]] = {}

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        for store in self._buckets.values():
            store.close()

    def read(self, version: Row, following: list[Row]) -> bytes:
        """Return a version's bytes, and prefetch the versions in `following`."""
        if version["s3_bucket"] != _ON_DISK:
            data, location = self._fetch(version, following), f"the bucket {version['s3_bucket']}"
        else:
            found = self._folder.read(paths.file_path(f"./{version['s3_key']}"))
            data, location = found.data if found else None, self._folder.root
        if data is None:
            raise NotFoundError(f"Its content is missing from {location}.")
        if digest(data) != version["content_hash"]:
            raise InvalidInputError("Its content does not match its recorded hash.")
        return data

    def _fetch(self, version: Row, following: list[Row]) -> bytes | None:
        store = self._open_bucket(name := version["s3_bucket"])
        self._prefetched = {
            row["id"]: self._prefetched.get(row["id"])
            or self._pool.submit(store.get, row["s3_key"])
            for row in (version, *following)
            if row["s3_bucket"] == name
        }
        try:
            try:
                return self._prefetched[version["id"]].result()
            except RemoteError:
                return store.get(version["s3_key"])
        except RemoteError as error:
            if error.retry_after is None:
                raise
            raise Unreachable(str(error)) from None

    def _open_bucket(self, name: str) -> BlobStore:
        """Each version names its own bucket, which may differ from the one in the settings."""
        if not self._settings.has_s3:
            raise NotFoundError(
                f"It is in the S3 bucket {name}. "
                "Set SAYOU_S3_ACCESS_KEY_ID and SAYOU_S3_SECRET_ACCESS_KEY."
            )
        if name not in self._buckets:
            bucket = Bucket.from_settings(self._settings._replace(s3_bucket_name=name))
            self._buckets[name] = bucket._replace(prefix="").open()
        return self._buckets[name]
