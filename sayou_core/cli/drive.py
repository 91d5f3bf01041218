"""`sayou drive …`

The drive's libraries are an extra, so each command imports them only after checking for it.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import click

from sayou_core import api
from sayou_core.cli import common
from sayou_core.system import extras, network, settings

if TYPE_CHECKING:
    from sayou_core.sync.sql.database import Database


@click.group()
def drive() -> None:
    """Run a server for machines and teammates to sync with."""


@drive.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), default=8800, show_default=True)
@click.option(
    "--rate-limit",
    type=click.IntRange(0),
    default=api.RATE_LIMIT,
    show_default=True,
    help="Requests a minute for each key; 0 for no limit.",
)
@click.option(
    "--max-body", type=click.IntRange(1), default=api.MAX_BODY_MIB, show_default=True, help="MiB."
)
def serve(host: str, port: int, rate_limit: int, max_body: int) -> None:
    """Serve sync, REST and MCP. Put a TLS proxy in front for other machines."""
    extras.require("api", "fastapi", "sqlalchemy", "alembic")
    from sayou_core.api import app

    with _database() as database, database.connect() as connection:
        # List something now, so that a wrong bucket or key fails at the start.
        store = database.blob_store(database.new_pack_store_kind, connection)
        next(store.names("check"), None)
    application = app.create(settings.load(), rate_limit, max_body)
    reach = "" if network.is_loopback(host) else f" to other machines on {host}, and here"
    common.serve(application, host, port, lambda url: f"Serving the drive{reach} at {url}")


@drive.group()
def key() -> None:
    """Manage the drive's API keys, on the machine that serves it."""


@key.command()
@click.option("--org", required=True, help="Everybody in an org shares its workspaces.")
@click.option("--user", required=True)
@click.option(
    "--role", type=click.Choice(["reader", "writer", "admin"]), default="writer", show_default=True
)
def create(org: str, user: str, role: str) -> None:
    """Print a new key. It cannot be shown again."""
    with _database() as database:
        from sayou_core.sync.sql import keys

        key_id, secret = keys.create(database, org, user, role)
    click.echo(f"Created key {key_id} for {user} in {org}, as {role}.", err=True)
    click.echo(secret)
    if (chosen := settings.load(org_id=org)).team_database:
        from sayou_core.exchange.sayou022 import takeover

        common.warn(takeover.import_org(chosen))


@key.command("list")
@click.option("--org")
@common.json_option
def list_keys(org: str | None, as_json: bool) -> None:
    """List the keys, by id."""
    with _database() as database:
        from sayou_core.sync.sql import keys

        found = keys.listed(database, org)
    rows = [
        (
            k["id"],
            k["org"],
            k["user"],
            k["role"],
            k["created_at"][:10],
            (k["revoked_at"] or "")[:10],
        )
        for k in found
    ]
    common.tabulate(found, as_json, ("Id", "Org", "User", "Role", "Created", "Revoked"), rows)


@key.command()
@click.argument("key_id", metavar="ID")
def revoke(key_id: str) -> None:
    """Refuse a key from now on."""
    with _database() as database:
        from sayou_core.sync.sql import keys

        keys.revoke(database, key_id)
    click.echo(f"Revoked {key_id}.")


@contextmanager
def _database() -> Iterator[Database]:
    extras.require("api", "sqlalchemy", "alembic")
    from sayou_core.sync.sql.database import Database

    with closing(Database(settings.load())) as database:
        yield database
