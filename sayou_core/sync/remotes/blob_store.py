"""Somewhere to keep packs by name."""

from __future__ import annotations

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Protocol

from sayou_core.errors import RemoteError
from sayou_core.sync.pack import MAX_PACK_BYTES
from sayou_core.system import disk


class BlobStore(Protocol):
    """A name is `folder/leaf`. Any method may raise RemoteError."""

    readers: int  # how many threads are worth reading it with

    def leaves(self, folder: str, after: str = "") -> Iterator[str]:
        """In order."""

    def get(self, name: str) -> bytes | None: ...

    def put(self, name: str, data: bytes) -> None: ...

    def delete(self, name: str) -> None: ...

    def close(self) -> None: ...


def get_all(shelf: BlobStore, names: list[str]) -> list[bytes | None]:
    if min(len(names), shelf.readers) < 2:
        return [shelf.get(name) for name in names]
    with ThreadPoolExecutor(shelf.readers) as pool:
        return list(pool.map(shelf.get, names))


class FolderBlobStore:
    readers = 1

    def __init__(self, root: str) -> None:
        self._root = root

    def leaves(self, folder: str, after: str = "") -> Iterator[str]:
        with self._place(folder) as path:
            found = os.listdir(path) if os.path.isdir(path) else []
        # Hidden files are the carrier's own, but for those of a writer that was killed.
        ours = (leaf for leaf in found if leaf[0] != "." or leaf.startswith(disk.TEMPORARY_PREFIX))
        return iter(sorted(leaf for leaf in ours if leaf > after))

    def get(self, name: str) -> bytes | None:
        with self._place(name) as path:
            if not os.path.isfile(path):
                return None
            with open(path, "rb") as file:
                return file.read(min(os.fstat(file.fileno()).st_size, MAX_PACK_BYTES))

    def put(self, name: str, data: bytes) -> None:
        with self._place(name) as path:
            disk.write(path, data, durable=True)

    def delete(self, name: str) -> None:
        with self._place(name) as path:
            disk.remove(path)

    def close(self) -> None:
        pass

    @contextmanager
    def _place(self, name: str) -> Iterator[str]:
        # Writing where a disk is not mounted would look like success.
        if not os.path.isdir(self._root):
            raise RemoteError(f"There is no folder {self._root}. Mount or create it.")
        try:
            yield os.path.join(self._root, name)
        except OSError as error:
            raise RemoteError(
                f"Cannot use {self._root}: {error}. Check its free space and permissions."
            ) from None
