"""A shelf in the database itself, for a team with no bucket."""

from __future__ import annotations

from collections.abc import Iterator

import sqlalchemy as sa

from sayou_core.sync.sql.tables import blobs

_PART = 1024 * 1024  # MySQL refuses a statement over max_allowed_packet, by default as low as 4 MiB


class TableBlobStore:
    readers = 1

    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def leaves(self, folder: str, after: str = "") -> Iterator[str]:
        query = sa.select(blobs.c.name).where(blobs.c.name.like(f"{folder}/%"), blobs.c.part == 0)
        leaves = (name.rpartition("/")[2] for name in self._connection.scalars(query))
        return iter(sorted(leaf for leaf in leaves if leaf > after))

    def get(self, name: str) -> bytes | None:
        query = sa.select(blobs.c.data).where(blobs.c.name == name).order_by(blobs.c.part)
        return b"".join(self._connection.scalars(query)) or None

    def put(self, name: str, data: bytes) -> None:
        for part, start in enumerate(range(0, len(data), _PART)):
            row = {"name": name, "part": part, "data": data[start : start + _PART]}
            self._connection.execute(blobs.insert().values(row))

    def delete(self, name: str) -> None:
        self._connection.execute(blobs.delete().where(blobs.c.name == name))

    def close(self) -> None:
        pass
