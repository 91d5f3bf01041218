"""Workspaces, their packs and changes, and keys."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.mysql import MEDIUMBLOB

revision = "1"
down_revision = None

_HASH, _NAME = sa.String(64), sa.String(200)


def upgrade() -> None:
    _table(
        "drive_workspaces",
        sa.Column("id", _HASH, primary_key=True),
        sa.Column("org_key", _HASH, nullable=False),
        sa.Column("org", sa.Text, nullable=False),
        sa.Column("slug", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("created_by", sa.Text, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("position", sa.BigInteger, nullable=False),
        sa.UniqueConstraint("org_key", "id", name="drive_workspaces_by_org"),
    )
    _table(
        "drive_packs",
        sa.Column("workspace", _HASH, primary_key=True),
        sa.Column("position", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("token", _HASH, nullable=False),
        sa.Column("shelf", _HASH, nullable=False),
        sa.Column("leaf", _HASH, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("pushed_by", sa.Text, nullable=False),
    )
    _table(
        "drive_changes",
        sa.Column("workspace", _HASH, primary_key=True),
        sa.Column("id", _HASH, primary_key=True),
        sa.Column("position", sa.BigInteger, nullable=False),
        sa.Column("content", _HASH),
    )
    _table(
        "drive_purged",
        sa.Column("workspace", _HASH, primary_key=True),
        sa.Column("name", _HASH, primary_key=True),
    )
    _table(
        "drive_blobs",
        sa.Column("name", _NAME, primary_key=True),
        sa.Column("part", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("data", sa.LargeBinary().with_variant(MEDIUMBLOB, "mysql"), nullable=False),
    )
    _table(
        "drive_keys",
        sa.Column("hash", _HASH, primary_key=True),
        sa.Column("id", _HASH, nullable=False),
        sa.Column("org_key", _HASH, nullable=False),
        sa.Column("org", _NAME, nullable=False),
        sa.Column("user_id", _NAME, nullable=False),
        sa.Column("role", _HASH, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("revoked_at", sa.BigInteger),
        sa.UniqueConstraint("org_key", "id", name="drive_keys_by_org"),
    )


def _table(name: str, *parts: Any) -> None:
    # MySQL cannot roll this back, so a run that was killed must be able to go on.
    op.create_table(
        name, *parts, if_not_exists=True, mysql_engine="InnoDB", mysql_collate="utf8mb4_bin"
    )
