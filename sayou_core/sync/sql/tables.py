"""The tables as the newest migration leaves them. Paths and text are only ever inside packs."""

from __future__ import annotations

import sqlalchemy as sa

SCHEMA = "drive_schema"
REVISIONS = ("1",)


def _table(name: str, columns: str) -> sa.TableClause:
    types = dict.fromkeys(("position", "size", "created_at", "revoked_at"), sa.BigInteger)
    return sa.table(name, *(sa.column(each, types.get(each)) for each in columns.split()))


workspaces = _table("drive_workspaces", "id org_key org slug name created_by created_at position")
packs = _table("drive_packs", "workspace position token shelf leaf size pushed_by")
changes = _table("drive_changes", "workspace id position content")
purged = _table("drive_purged", "workspace name")
blobs = sa.table(
    "drive_blobs", sa.column("name"), sa.column("part"), sa.column("data", sa.LargeBinary)
)
keys = _table("drive_keys", "hash id org_key org user_id role created_at revoked_at")
