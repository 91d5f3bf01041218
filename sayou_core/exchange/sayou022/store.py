"""Importing a store of sayou 0.2.2, from its SQLite file or from a team's database."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing
from functools import partial

from sayou_core.errors import InvalidInputError
from sayou_core.exchange import batch
from sayou_core.exchange.batch import Report
from sayou_core.exchange.sayou022.content import Content, Row
from sayou_core.exchange.sayou022.replay import Replay
from sayou_core.search.index import Progress
from sayou_core.system import extras, home
from sayou_core.system.settings import Settings
from sayou_core.workspace.core import Workspace

STORAGE = "~/.sayou/storage"  # sayou 0.2.2 keeps its notes' content here by default.


def import_store(
    settings: Settings,
    source: str,
    *,
    storage: str | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Report:
    """Import every workspace, keeping its org and slug.

    `source` is the store's folder, its SQLite file, or the URL of the team's database.
    """
    report = Report(dry_run)
    if "://" in source:
        if home.without_secrets(source) != settings.team_database:
            raise InvalidInputError("That is not the database in SAYOU_DATABASE_URL. Set it there.")
        import_team(settings, storage, report, progress, all_workspaces=True)
        return report
    source = os.path.expanduser(source)
    database = os.path.join(source, "sayou.db") if os.path.isdir(source) else source
    if not os.path.isfile(database):
        raise InvalidInputError(f"There is no {database}. Name a folder such as ~/.sayou.")
    storage = storage or os.path.join(os.path.dirname(database), "storage")
    with closing(Content(settings, storage)) as content:
        with batch.foreign_database(database) as db:
            rows = _select(db, "SELECT * FROM sayou_workspaces ORDER BY org_id, slug", "")
            replays = [Replay(partial(_select, db), row, content, report) for row in rows]
        for row, replay in zip(rows, replays, strict=True):
            with Workspace(settings._replace(org_id=row["org_id"], workspace=row["slug"])) as ws:
                replay.run(ws, progress)
    return report


def import_team(
    settings: Settings,
    storage: str | None,
    report: Report,
    progress: Progress | None = None,
    *,
    all_workspaces: bool = False,
) -> None:
    extras.require_database(settings.database_url)
    # Imported late, since it needs SQLAlchemy, which is an extra.
    from sayou_core.exchange.sayou022 import team

    folder = os.path.expanduser(storage or STORAGE)
    team.import_workspaces(settings, folder, report, progress, all_workspaces=all_workspaces)


def _select(db: sqlite3.Connection, query: str, id_value: str) -> list[Row]:
    return [dict(row) for row in db.execute(query, {"id": id_value})]
