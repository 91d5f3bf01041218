"""The drive's API keys. Only hashes are stored, and a fast hash will do for random keys."""

from __future__ import annotations

import re
import secrets
from typing import Any, NamedTuple

import sqlalchemy as sa

from sayou_core.errors import InvalidInputError, NotFoundError
from sayou_core.store.content import digest
from sayou_core.sync.sql.database import Database
from sayou_core.sync.sql.remote import key_of
from sayou_core.sync.sql.tables import keys
from sayou_core.text import dates

READER, WRITER, ADMIN = ROLES = ("reader", "writer", "admin")
_ACTIVE = keys.c.revoked_at.is_(None)


class Caller(NamedTuple):
    key_id: str
    org: str
    user: str
    role: str


def create(database: Database, org: str, user: str, role: str) -> tuple[str, str]:
    """Return a new key's id and the key itself, which cannot be recovered later."""
    # An org's name is sent in an HTTP header, so it has to be plain ASCII.
    for name in (org, user):
        if not re.fullmatch(r"[\w.@+-]{1,100}", name, re.ASCII):
            raise InvalidInputError(
                f"{name[:100]!r} cannot name an org or a user. "
                "Use up to 100 ASCII letters, digits and . _ @ + -"
            )
    if role not in ROLES:
        raise InvalidInputError(f"There is no role {role[:50]!r}. Use {', '.join(ROLES)}.")
    key_id, key = secrets.token_hex(6), f"sk-sayou-{secrets.token_hex(24)}"
    row = {"hash": digest(key.encode()), "id": key_id, "org_key": key_of(org), "org": org}
    with database.connect() as db:
        db.execute(keys.insert().values(**row, user_id=user, role=role, created_at=dates.now()))
        db.commit()
    return key_id, key


def caller(database: Database, key: bytes) -> Caller | None:
    """Who holds `key`, or None if it is unknown or revoked."""
    with database.connect() as db:
        row = db.execute(sa.select(keys).where(keys.c.hash == digest(key), _ACTIVE)).first()
    return Caller(row.id, row.org, row.user_id, row.role) if row else None


def has_other_users(database: Database, who: Caller) -> bool:
    """Whether another user has a key to the org."""
    others = sa.select(keys.c.id).where(*_in_org(who.org), keys.c.user_id != who.user, _ACTIVE)
    with database.connect() as db:
        return bool(db.scalar(others.limit(1)))


def listed(database: Database, org: str | None = None) -> list[dict[str, Any]]:
    with database.connect() as db:
        rows = db.execute(sa.select(keys).where(*_in_org(org)).order_by(keys.c.created_at)).all()
    return [
        {
            "id": row.id,
            "org": row.org,
            "user": row.user_id,
            "role": row.role,
            "created_at": dates.iso(row.created_at),
            "revoked_at": row.revoked_at and dates.iso(row.revoked_at),
        }
        for row in rows
    ]


def revoke(database: Database, key_id: str, org: str | None = None) -> None:
    if key_id not in (key["id"] for key in listed(database, org)):
        # The id is not quoted, since the user may have given the key itself by mistake.
        raise NotFoundError("No key has that id. List the keys to find it.")
    with database.connect() as db:
        update = keys.update().where(keys.c.id == key_id, *_in_org(org), _ACTIVE)
        db.execute(update.values(revoked_at=dates.now()))
        db.commit()


def _in_org(org: str | None) -> list[sa.ColumnElement[bool]]:
    return [] if org is None else [keys.c.org_key == key_of(org)]
