"""The format of history.db, as an append-only list of migrations."""

from __future__ import annotations

import sqlite3

from sayou_core.errors import StoreError
from sayou_core.store import database

APPLICATION_ID = 0x5341594F

_M001_INITIAL = """
CREATE TABLE changes (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    id      TEXT NOT NULL UNIQUE,
    kind    TEXT NOT NULL,
    key     TEXT NOT NULL,
    content TEXT,
    parents TEXT NOT NULL,
    time    INTEGER NOT NULL,
    author  TEXT NOT NULL,
    source  TEXT,
    meta    TEXT NOT NULL,
    version INTEGER NOT NULL
);
CREATE INDEX changes_by_key ON changes (kind, key);
CREATE TABLE heads (
    kind TEXT NOT NULL,
    key  TEXT NOT NULL,
    seq  INTEGER NOT NULL,
    PRIMARY KEY (kind, key)
) WITHOUT ROWID;
CREATE TABLE content (
    hash TEXT NOT NULL UNIQUE,
    size INTEGER NOT NULL,
    base TEXT,
    data BLOB NOT NULL
);
CREATE TABLE mirror (
    path      TEXT PRIMARY KEY,
    name      TEXT NOT NULL UNIQUE,
    folded    TEXT NOT NULL,
    hash      TEXT NOT NULL,
    signature TEXT NOT NULL
);
CREATE INDEX mirror_by_folded ON mirror (folded);
CREATE TABLE unmirrored (path TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE INDEX merges ON changes (seq) WHERE source = 'merge';
CREATE TABLE absent (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE remotes (
    id       INTEGER PRIMARY KEY,
    url      TEXT NOT NULL UNIQUE,
    cursor   TEXT NOT NULL DEFAULT '',
    queued   INTEGER NOT NULL DEFAULT 0,
    policy   TEXT NOT NULL DEFAULT '',
    shared   INTEGER NOT NULL DEFAULT 0,
    synced   INTEGER,
    problems TEXT NOT NULL DEFAULT '[]'
);
CREATE TABLE outbox (
    remote   INTEGER NOT NULL,
    seq      INTEGER NOT NULL,
    withheld INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (remote, seq)
) WITHOUT ROWID;
CREATE INDEX outbox_due ON outbox (remote, seq) WHERE NOT withheld;
CREATE TABLE inbox (
    remote  INTEGER NOT NULL,
    id      TEXT NOT NULL,
    content TEXT,
    record  TEXT NOT NULL,
    PRIMARY KEY (remote, id)
)
"""

MIGRATIONS = (_M001_INITIAL,)
FORMAT = len(MIGRATIONS)


def checked_format(db: sqlite3.Connection, path: str) -> int:
    """The database's format. Raises StoreError if this release must not touch it."""
    application, found, tables = db.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if application != APPLICATION_ID and tables:
        raise StoreError(f"{path} is not a sayou history. Move it away, or set SAYOU_HOME.")
    if found > FORMAT:
        raise StoreError(
            f"{path} has format {found}, and this sayou reads up to format {FORMAT}. "
            "It was left untouched. Update sayou to open it."
        )
    return int(found)


def prepare(db: sqlite3.Connection, path: str, timeout: float) -> None:
    if checked_format(db, path) == FORMAT:
        return
    database.use_wal(db, timeout)
    with database.transaction(db):
        for migration in MIGRATIONS[checked_format(db, path) :]:
            database.run_script(db, migration)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {FORMAT}")
