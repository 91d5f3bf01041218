"""The one form in which changes travel: over HTTP, in a bucket or folder, and in a bundle.

docs/protocol.md has the encoding.
"""

from __future__ import annotations

import gzip
import io
import json
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple

from sayou_core.errors import InvalidInputError, RemoteError
from sayou_core.store import delta
from sayou_core.store.change import PURGE, Change, canonical
from sayou_core.store.content import MAX_BYTES

FORMAT = 1
MEDIA_TYPE = "application/vnd.sayou.pack"
# A pack is closed once it passes either of these, so the largest is one more file's worth.
FULL_BYTES, FULL_ITEMS = 8 * 1024 * 1024, 2000
MAX_PACK_BYTES = MAX_BYTES + 2 * FULL_BYTES
_MAX_LINE = 1024 * 1024
_MAX_RECORDS = 10 * FULL_ITEMS
_FIELDS = Change._fields[1:10]


class DamagedPackError(InvalidInputError):
    """Cut off, garbled or past a limit."""


class NewerPackError(RemoteError):
    pass


class Item(NamedTuple):
    """A change, unverified. `absent` are the parents that will not be sent."""

    change: Change
    absent: tuple[str, ...] = ()

    def record(self) -> str:
        fields = dict(zip(_FIELDS, self.change[1:10], strict=True))
        return canonical(fields | ({"absent": self.absent} if self.absent else {}))

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Item:
        change = Change._make((0, *(record[name] for name in _FIELDS), 0))
        if not isinstance(change.id, str):
            raise TypeError("an id is not text")
        return cls(change._replace(parents=tuple(change.parents)), tuple(record.get("absent", ())))


@dataclass
class ChangeSet:
    """Changes, with their content by hash."""

    items: list[Item] = field(default_factory=list)
    contents: dict[str, bytes] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return sum(map(len, self.contents.values())) + sum(len(i.record()) for i in self.items)

    @property
    def ids(self) -> list[str]:
        return [item.change.id for item in self.items]

    @property
    def purged(self) -> set[str]:
        """The ids and hashes that its purges name."""
        return {item.change.key for item in self.items if item.change.kind == PURGE}

    def extend(self, other: ChangeSet) -> None:
        self.items += other.items
        self.contents |= other.contents

    def without(self, names: Collection[str]) -> ChangeSet:
        """Less these changes and contents, and the content that only those changes had."""
        items = [item for item in self.items if item.change.id not in names]
        used = {item.change.content for item in items}
        contents = {k: data for k, data in self.contents.items() if k in used and k not in names}
        return ChangeSet(items, contents)


def encode(parcel: ChangeSet) -> bytes:
    out, written = [_line({"sayou_pack": FORMAT})], set()
    last: dict[str, str] = {}  # by key: the content before, which the next is probably close to
    for item in parcel.items:
        out.append(item.record().encode() + b"\n")
        key, name = item.change.key, item.change.content
        if name and name in parcel.contents and name not in written:
            data, head = parcel.contents[name], {"hash": name}
            if key in last and len(data) < FULL_BYTES:
                step = delta.encode(parcel.contents[last[key]], data)
                if len(step) < len(data) / 2:
                    data, head = step, head | {"base": last[key]}
            out += [_line(head | {"size": len(data)}), data]
            written.add(name)
            last[key] = name
    out.append(_line({"end": len(parcel.items)}))
    return gzip.compress(b"".join(out), 3, mtime=0)


def decode(data: bytes, limit: int = MAX_PACK_BYTES) -> ChangeSet:
    """One pack, or several end to end, of `limit` bytes at most when unpacked."""
    whole = ChangeSet()
    for parcel in read(io.BytesIO(data)):
        whole.extend(parcel)
        if (limit := limit - parcel.size) < 0:
            raise DamagedPackError("it is too large when unpacked")
    return whole


def read(file: IO[bytes]) -> Iterator[ChangeSet]:
    """The packs in a file, one at a time."""
    try:
        with gzip.GzipFile(fileobj=file, mode="rb") as stream:
            while True:
                parcel = _read_one(stream)
                is_last = not stream.peek(1)  # which also checks the pack's checksum
                yield parcel
                if is_last:
                    return
    except DamagedPackError:
        raise
    except EOFError:
        raise DamagedPackError("it is cut off") from None
    except (gzip.BadGzipFile, zlib.error, ValueError, LookupError, TypeError, RecursionError):
        raise DamagedPackError("it is garbled, or not sayou's") from None


def _read_one(stream: gzip.GzipFile) -> ChangeSet:
    if (found := json.loads(_next_line(stream))["sayou_pack"]) > FORMAT:
        raise NewerPackError(
            f"These changes are in format {found}, and this sayou reads up to {FORMAT}. Update it."
        )
    parcel, room = ChangeSet(), MAX_PACK_BYTES
    for _ in range(_MAX_RECORDS):
        record = json.loads(line := _next_line(stream))
        room -= len(line)
        if "end" in record:
            if record["end"] != len(parcel.items):
                raise EOFError
            return parcel
        if "hash" not in record:
            parcel.items.append(Item.from_record(record))
        elif 0 <= record["size"] <= room:
            data = stream.read(record["size"])
            if "base" in record:
                data = delta.apply(parcel.contents[record["base"]], data, room)
            parcel.contents[record["hash"]] = data
            room -= max(len(data), record["size"])
        else:
            break
        if room < 0:
            break
    raise DamagedPackError("it is too large when unpacked")


def _next_line(stream: gzip.GzipFile) -> bytes:
    if not (line := stream.readline(_MAX_LINE)):
        raise EOFError
    return line


def _line(record: dict[str, Any]) -> bytes:
    return canonical(record).encode() + b"\n"
