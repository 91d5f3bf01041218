"""Importing an org from the tables that sayou 0.2.2 left in a team's database."""

from __future__ import annotations

import os
import shutil
from contextlib import closing
from functools import partial

import sqlalchemy as sa

from sayou_core.exchange.batch import Report
from sayou_core.exchange.sayou022.content import Content, Row
from sayou_core.exchange.sayou022.replay import Replay
from sayou_core.search.index import Progress
from sayou_core.sync import modes
from sayou_core.sync.sql.database import Database
from sayou_core.sync.sql.remote import DatabaseRemote
from sayou_core.system import disk
from sayou_core.system.settings import Settings
from sayou_core.workspace.core import Workspace, ensure_open

_LOCK_TIMEOUT = 600


def import_workspaces(
    settings: Settings,
    storage: str,
    report: Report,
    progress: Progress | None,
    *,
    all_workspaces: bool,
) -> None:
    """Import all of the org's workspaces, or only the one in use and those not yet begun.

    Each batch is written like any teammate's write: under the workspace's lock, after a pull. It
    therefore sees what others have imported, and several machines can run this at once.
    """
    with closing(Database(settings)) as database, closing(Content(settings, storage)) as content:
        for row in _workspaces(database, settings.org_id):
            remote = DatabaseRemote(database, settings.org_id, row["slug"], settings.user_id)
            if all_workspaces or row["slug"] == settings.workspace or not remote.exists():
                with database.connect() as db:
                    # Start a new transaction, in which all tables are read as of the same moment.
                    db.rollback()
                    db.execution_options(isolation_level="REPEATABLE READ")
                    replay = Replay(partial(_select, db), row, content, report)
                _write(settings._replace(workspace=row["slug"]), replay, progress)


def _workspaces(database: Database, org: str) -> list[Row]:
    with database.connect() as db:
        if not sa.inspect(db).has_table("sayou_workspaces"):
            return []
        return _select(db, "SELECT * FROM sayou_workspaces WHERE org_id = :id ORDER BY slug", org)


def _write(settings: Settings, replay: Replay, progress: Progress | None) -> None:
    """Run the replay on a scratch copy of the workspace, which pushes all of it to the database.

    The copy ignores the user's exclusions, since the team had these notes already. It is deleted
    afterwards, since no later purge would reach it.
    """
    scratch = os.path.join(settings.store_home, "importing")
    scratch_settings = settings._replace(home=scratch, sync_exclude=(), sync_sessions=True)
    with disk.locked(f"{scratch}.lock", _LOCK_TIMEOUT):
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            with Workspace(
                scratch_settings, catch_up_time=0, scans=False, sync_mode=modes.of(scratch_settings)
            ) as ws:
                # Opening pulls, so that even a dry run knows what has already been imported.
                ensure_open(ws)
                replay.run(ws, progress)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _select(db: sa.Connection, query: str, id_value: str) -> list[Row]:
    return [dict(row) for row in db.execute(sa.text(query), {"id": id_value}).mappings()]
