"""A remote that is only packs on a shelf: a bucket, or a folder that something else carries.

Every pack has a name of its own, so no two writers meet and no lock is needed. A name starts with
a number one above the highest that its writer had seen. The cursor is the names already read.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from itertools import islice

from sayou_core.errors import RemoteError
from sayou_core.sync import pack, verify
from sayou_core.sync.pack import ChangeSet, DamagedPackError
from sayou_core.sync.remotes import blob_store
from sayou_core.sync.remotes.base import Access, Page, Receipt
from sayou_core.system import disk

WINDOW = 100
_LISTING = 1000  # what a bucket lists in one request, as of one moment
_ENDING = ".pack"


class Serverless:
    """With a `window`, a reader looks back only that many numbers, so its cost stays the same.

    A writer then checks that its pack is still within every reader's window. That takes listings
    that are up to date, as a bucket's are. A file in a folder may turn up at any time.
    """

    def __init__(
        self, url: str, shelf: blob_store.BlobStore, folder: str, window: int | None
    ) -> None:
        self.url = url
        self._shelf, self._folder, self._window = shelf, folder, window

    def check(self) -> Access:
        probe = f"{self._folder}/{os.urandom(8).hex()}.probe"
        self._shelf.put(probe, b"")
        self._shelf.delete(probe)
        next(self._leaves(0), None)
        return Access()

    def pull(self, cursor: str) -> Page:
        seen = set(json.loads(cursor or "[]"))
        listed = self._listing(seen)
        if is_reset := not seen <= set(listed):
            seen, listed = set(), self._listing(set())
        new = [leaf for leaf in listed if leaf not in seen]
        whole, late, size, count = ChangeSet(), [], 0, 0
        for count, (leaf, data) in enumerate(self._read(new), 1):  # noqa: B007
            try:
                parcel = pack.decode(data or b"")
            except DamagedPackError as error:
                late.append(f"{self._folder}/{leaf} cannot be read yet: {error}")
                continue
            whole.extend(parcel)
            seen.add(leaf)
            size += parcel.size
            if size >= pack.FULL_BYTES or len(whole.items) >= pack.FULL_ITEMS:
                break
        is_cut = bool(self._window and whole.items) and len(listed) == _LISTING
        left = len(new) - count + is_cut
        return Page(whole, self._cursor(seen), count, left, is_reset, None, late)

    def push(self, parcel: ChangeSet, cursor: str) -> Receipt:
        parcel, refused = verify.sift(parcel)
        seen = set(json.loads(cursor or "[]"))
        number, is_next = _highest(seen) + 1, True
        if parcel.items:
            seen.add(leaf := self._put(pack.encode(parcel), number))
            is_next = _number(leaf) == number  # or else the window would pass over unread packs
        if parcel.purged:
            self._erase(parcel.purged)
        return Receipt(set(parcel.ids), refused, self._cursor(seen) if is_next else None)

    def close(self) -> None:
        self._shelf.close()

    def _put(self, data: bytes, number: int) -> str:
        for _ in range(5):
            leaf = f"{number:010}-{os.urandom(8).hex()}{_ENDING}"
            self._shelf.put(f"{self._folder}/{leaf}", data)
            if not self._window or not (ahead := list(self._leaves(number + self._window))):
                return leaf
            number = _highest(set(ahead)) + 1
        raise RemoteError(f"Others keep writing to {self.url} faster than we can. Try again.", 0)

    def _erase(self, purged: set[str]) -> None:
        for leaf in list(self._shelf.leaves(self._folder)):
            if leaf.startswith(disk.TEMPORARY_PREFIX):  # never acknowledged, so it will come again
                self._shelf.delete(f"{self._folder}/{leaf}")
        for leaf, data in self._read(list(self._leaves(0))):
            try:
                parcel = pack.decode(data or b"")
            except DamagedPackError:
                continue  # whoever reads it once it is whole sends the purge again
            if not purged.isdisjoint([*parcel.ids, *parcel.contents]):
                self._shelf.put(f"{self._folder}/{leaf}", pack.encode(parcel.without(purged)))

    def _listing(self, seen: set[str]) -> list[str]:
        if not self._window:
            return list(self._leaves(0))
        return list(islice(self._leaves(_highest(seen) - self._window), _LISTING))

    def _leaves(self, number: int) -> Iterator[str]:
        """The packs from that number on."""
        found = self._shelf.leaves(self._folder, f"{number:010}" if number > 0 else "")
        return (leaf for leaf in found if leaf.endswith(_ENDING) and leaf[:10].isdecimal())

    def _read(self, leaves: list[str]) -> Iterator[tuple[str, bytes | None]]:
        for start in range(0, len(leaves), self._shelf.readers):
            some = leaves[start : start + self._shelf.readers]
            names = [f"{self._folder}/{leaf}" for leaf in some]
            yield from zip(some, blob_store.get_all(self._shelf, names), strict=True)

    def _cursor(self, seen: set[str]) -> str:
        least = _highest(seen) - self._window if self._window else 0
        kept = sorted(leaf for leaf in seen if _number(leaf) >= least)
        return json.dumps(kept) if kept else ""


def _number(leaf: str) -> int:
    return int(leaf[:10])


def _highest(leaves: set[str]) -> int:
    return max(map(_number, leaves), default=0)
