"""Importing an org from the tables that sayou 0.2.2 left in a team's database."""

from __future__ import annotations

import os
import shutil
from contextlib import closing
from functools import partial

import sqlalchemy as sa

from sayou_core.exchange.batch import Report
from sayou_core.exchange.sayou022 import store
from sayou_core.exchange.sayou022.content import Content, Row
from sayou_core.search.index import Progress
from sayou_core.sync import modes
from sayou_core.sync.sql.database import Database
from sayou_core.sync.sql.remote import DatabaseRemote
from sayou_core.system import disk
from sayou_core.system.settings import Settings
from sayou_core.workspace.core import Workspace, ensure_open

_TIMEOUT = 600


def bring(
    settings: Settings, storage: str, report: Report, progress: Progress | None, *, every: bool
) -> None:
    """`every` workspace, or else the one in use and those that nobody has begun on.

    Each batch is written as a teammate's would be: under the workspace's lock, having pulled. So
    it sees what others have imported, and any number of machines can do this at once.
    """
    with closing(Database(settings)) as database, closing(Content(settings, storage)) as content:
        for row in _workspaces(database, settings.org_id):
            log = DatabaseRemote(database, settings.org_id, row["slug"], settings.user_id)
            if every or row["slug"] == settings.workspace or not log.exists():
                with database.connect() as db:
                    db.rollback()  # so that all tables can be read as of one moment
                    db.execution_options(isolation_level="REPEATABLE READ")
                    replay = store.Replay(partial(_select, db), row, content, report)
                _write(settings._replace(workspace=row["slug"]), replay, progress)


def _workspaces(database: Database, org: str) -> list[Row]:
    with database.connect() as db:
        if not sa.inspect(db).has_table("sayou_workspaces"):
            return []
        return _select(db, "SELECT * FROM sayou_workspaces WHERE org_id = :id ORDER BY slug", org)


def _write(settings: Settings, replay: store.Replay, progress: Progress | None) -> None:
    """Through a copy that is thrown away: no purge would reach it, and nothing in it is private."""
    scratch = os.path.join(settings.store_home, "importing")
    apart = settings._replace(home=scratch, sync_exclude=(), sync_sessions=True)
    with disk.locked(f"{scratch}.lock", _TIMEOUT):
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            with Workspace(apart, catch_up_time=0, scans=False, sync_mode=modes.of(apart)) as ws:
                ensure_open(ws)  # a dry run too must see what is there
                replay.run(ws, progress)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _select(db: sa.Connection, query: str, name: str) -> list[Row]:
    return [dict(row) for row in db.execute(sa.text(query), {"id": name}).mappings()]
