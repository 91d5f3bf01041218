"""One workspace's packs, in the order that the database took them.

A writer holds the workspace's row until it commits. So positions become visible in order, and a
cursor cannot pass one that commits late.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from sqlalchemy import exc

from sayou_core.errors import AlreadyExistsError, RemoteError
from sayou_core.store.change import canonical
from sayou_core.store.content import digest
from sayou_core.sync import pack, verify
from sayou_core.sync.pack import ChangeSet
from sayou_core.sync.remotes import blob_store
from sayou_core.sync.remotes.base import Access, Page, Receipt, Stretch
from sayou_core.sync.sql.database import Database
from sayou_core.sync.sql.tables import changes, packs, purged, workspaces
from sayou_core.text import dates

_LOOKAHEAD, _PAGE_PACKS = 2000, 200


def key_of(*names: str) -> str:
    """Exact whatever the database's collation, which may ignore case or trailing spaces."""
    return digest(canonical(names).encode())


def listed(database: Database, org: str) -> list[dict[str, Any]]:
    query = sa.select(workspaces).where(workspaces.c.org_key == key_of(org))
    with database.connect() as connection:
        rows = connection.execute(query.order_by(workspaces.c.created_at)).all()
    return [
        {"id": w.id, "slug": w.slug, "name": w.name, "created_by": w.created_by}
        | {"created_at": dates.iso(w.created_at)}
        for w in rows
    ]


def purge_counts(database: Database) -> list[tuple[str, str, str, int]]:
    """The id, org and slug of each workspace that has had purges, and how many."""
    count = sa.select(sa.func.count()).where(purged.c.workspace == workspaces.c.id)
    query = sa.select(*workspaces.c["id", "org", "slug"], count.scalar_subquery().label("purges"))
    with database.connect() as connection:
        return [(w.id, w.org, w.slug, w.purges) for w in connection.execute(query) if w.purges]


class DatabaseRemote:
    """A `Remote`, for one thread at a time. Closing it leaves the database open."""

    def __init__(self, database: Database, org: str, slug: str, user: str) -> None:
        self._database, self._org, self._slug, self._user = database, org, slug, user
        self.id = key_of(org, slug)
        self.url = database.url
        self._folder = f"packs/{self.id}"
        self._held: sa.Connection | None = None
        self._has_purged = False

    def check(self) -> Access:
        self.exists()
        return Access(is_shared=True)

    def close(self) -> None:
        pass

    def exists(self) -> bool:
        with self._connection() as db:
            return bool(db.scalar(sa.select(workspaces.c.id).where(workspaces.c.id == self.id)))

    def create(self, name: str | None = None) -> None:
        row = {"id": self.id, "org_key": key_of(self._org), "org": self._org, "slug": self._slug}
        more = {"name": name or self._slug, "created_by": self._user, "created_at": dates.now()}
        with self._database.connect() as db:
            try:
                db.execute(workspaces.insert().values(**row, **more, position=0))
                db.commit()
            except exc.DBAPIError:
                db.rollback()  # pg8000 does not tell a duplicate from other failures
                if not db.scalar(sa.select(workspaces.c.id).where(workspaces.c.id == self.id)):
                    raise
                raise AlreadyExistsError(f"The workspace {self._slug} already exists.") from None

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Nobody else can push meanwhile. What is pushed inside counts only after `commit`."""
        lock = workspaces.update().where(workspaces.c.id == self.id)
        for _ in range(2):
            with self._database.connect() as db:
                if db.execute(lock.values(position=workspaces.c.position)).rowcount:
                    self._held = db
                    try:
                        yield
                    finally:
                        self._held = None
                    break
            with suppress(AlreadyExistsError):
                self.create()
        if self._has_purged:
            self._has_purged = False
            self._sweep()

    def commit(self) -> None:
        with self._connection() as db:
            db.commit()

    def pull(self, cursor: str) -> Page:
        # Whoever has the database's password is a member, and there is no telling who that is.
        return self.stretch(cursor).page(self.url, is_shared=True)

    def stretch(self, cursor: str) -> Stretch:
        number = cursor.partition("-")[0]
        position = (
            int(number) if number.isascii() and number.isdecimal() and len(number) < 18 else 0
        )
        with self._connection() as db:
            rows = self._rows(db, position)
            if is_reset := bool(cursor) and not (rows and _cursor(rows[0]) == cursor):
                rows, cursor = self._rows(db, 0), ""
            rows, size = rows[bool(cursor) :], 0
            taken: list[sa.Row[Any]] = []
            for row in rows[:_PAGE_PACKS]:
                if taken and size + row.size > 2 * pack.FULL_BYTES:
                    break
                taken.append(row)
                size += row.size
            data = b"".join(self._read(db, taken))
        cursor = _cursor(taken[-1]) if taken else cursor
        return Stretch(data, cursor, len(taken), len(rows) - len(taken), is_reset)

    def push(self, parcel: ChangeSet, cursor: str) -> Receipt:
        if not self._held:
            with self.exclusive():
                receipt = self.push(parcel, cursor)
                self.commit()
            return receipt
        sound, refused = verify.sift(parcel)
        with self._connection() as db:
            last = db.execute(self._packs().order_by(packs.c.position.desc()).limit(1)).first()
            is_next = cursor == (_cursor(last) if last else "")
            self._erase(db, sound.purged)
            names = {*sound.ids, *sound.contents}
            unwanted = self._among(db, purged.c.name, names) | self._among(db, changes.c.id, names)
            if (new := sound.without(unwanted)).items:
                cursor = self._append(db, new, last.position + 1 if last else 1)
        return Receipt(set(sound.ids), refused, cursor if is_next else None)

    @contextmanager
    def _connection(self) -> Iterator[sa.Connection]:
        if not self._held:
            with self._database.connect() as db:
                yield db
            return
        try:
            yield self._held
        except exc.SQLAlchemyError as error:
            raise self._database.failure(error) from None

    def _packs(self) -> sa.Select[Any]:
        return sa.select(packs).where(packs.c.workspace == self.id)

    def _rows(self, db: sa.Connection, position: int) -> list[sa.Row[Any]]:
        query = self._packs().where(packs.c.position >= position).order_by(packs.c.position)
        return list(db.execute(query.limit(_LOOKAHEAD)))

    def _among(self, db: sa.Connection, column: Any, names: Collection[str]) -> set[str]:
        query = sa.select(column).where(column.table.c.workspace == self.id)
        return set(db.scalars(query.where(column.in_(names)))) if names else set()

    def _read(self, db: sa.Connection, rows: list[sa.Row[Any]]) -> Iterator[bytes]:
        for kind, group in groupby(rows, lambda row: row.shelf):
            names = [f"{self._folder}/{row.leaf}" for row in group]
            found = blob_store.get_all(self._database.shelf(kind, db), names)
            for name, data in zip(names, found, strict=True):
                if not data:  # also for a moment, when a purge has just replaced it
                    raise RemoteError(f"{name} is missing. Restore it from a backup.", 0)
                yield data

    def _store(self, db: sa.Connection, parcel: ChangeSet) -> dict[str, Any]:
        """Under a new name: a writer that was killed may still have an upload on its way."""
        kind, leaf = self._database.shelves[-1], f"{os.urandom(16).hex()}.pack"
        self._database.shelf(kind, db).put(f"{self._folder}/{leaf}", pack.encode(parcel))
        return {"shelf": kind, "leaf": leaf, "size": parcel.size}

    def _append(self, db: sa.Connection, parcel: ChangeSet, position: int) -> str:
        place, token = {"workspace": self.id, "position": position}, os.urandom(8).hex()
        stored = self._store(db, parcel)
        db.execute(packs.insert().values(**place, **stored, token=token, pushed_by=self._user))
        contents = {item.change.id: item.change.content for item in parcel.items}
        rows = [place | {"id": name, "content": content} for name, content in contents.items()]
        for start in range(0, len(rows), 500):
            db.execute(changes.insert().values(rows[start : start + 500]))
        db.execute(workspaces.update().where(workspaces.c.id == self.id).values(position=position))
        return f"{position}-{token}"

    def _erase(self, db: sa.Connection, names: set[str]) -> None:
        self._has_purged |= bool(names)
        if not (names := names - self._among(db, purged.c.name, names)):
            return
        db.execute(purged.insert().values([{"workspace": self.id, "name": n} for n in names]))
        holding = sa.select(changes.c.position).where(
            changes.c.workspace == self.id, changes.c.id.in_(names) | changes.c.content.in_(names)
        )
        for row in db.execute(self._packs().where(packs.c.position.in_(holding))).all():
            (data,) = self._read(db, [row])
            that = packs.update().where(packs.c.workspace == self.id, packs.c.token == row.token)
            db.execute(that.values(self._store(db, pack.decode(data).without(names))))

    def _sweep(self) -> None:
        """Delete the packs that no row names: those replaced, and those of a writer that died."""
        with self.exclusive(), self._connection() as db:
            rows = db.execute(self._packs()).all()
            named = {(row.shelf, row.leaf) for row in rows}
            for kind in self._database.shelves:
                shelf = self._database.shelf(kind, db)
                for leaf in list(shelf.leaves(self._folder)):
                    if (kind, leaf) not in named:
                        shelf.delete(f"{self._folder}/{leaf}")
            db.commit()


def _cursor(row: sa.Row[Any]) -> str:
    """The token tells a position from the same one in a database that was restored since."""
    return f"{row.position}-{row.token}"
