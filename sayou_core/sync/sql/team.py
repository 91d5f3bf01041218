"""A copy that keeps in step with a database: reads catch up first, and writes go through."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sayou_core.errors import RemoteError, StoreError
from sayou_core.sync.engine import Exchange
from sayou_core.sync.sql.database import Database
from sayou_core.sync.sql.remote import DatabaseRemote
from sayou_core.text import dates
from sayou_core.workspace import purge
from sayou_core.workspace.core import SyncMode, Workspace


class Team(SyncMode):
    def __init__(self, database: Database, org: str, slug: str, user: str) -> None:
        self._database = database
        self._log = DatabaseRemote(database, org, slug, user)

    def before(self, ws: Workspace) -> None:
        Exchange(ws, self._log, pauses=(0.1,)).pull()

    @contextmanager
    def transaction(self, ws: Workspace) -> Iterator[None]:
        """The database commits first. If this copy dies before its turn, it pulls the write."""
        if ws.history.db.in_transaction:
            yield  # part of another, which holds the lock
            return
        exchange = Exchange(ws, self._log, pauses=())
        with self._log.exclusive():
            exchange.fetch()  # the others wait meanwhile, so the rest is left for later
            with ws.history.transaction():
                before = ws.history.last_seq()
                yield
                exchange.push()
                refused = map(ws.history.get, exchange.refused)
                if any(change and change.seq > before for change in refused):
                    raise RemoteError(f"Nothing was written. {exchange.problems[0]}")
                exchange.ledger.update(synced=dates.now())
                self._log.commit()
        with suppress(StoreError):  # the write stands, and the next pull tries again
            purge.wipe_traces(ws)

    def after(self, ws: Workspace) -> None:
        """Hand edits, purges, merges and what the hooks wrote."""
        Exchange(ws, self._log, pauses=(0.1,)).push()

    def close(self) -> None:
        self._database.close()
