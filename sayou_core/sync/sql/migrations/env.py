"""Alembic runs this script, on the connection that holds `Database`'s migration lock."""

from alembic import context

from sayou_core.sync.sql import tables

context.configure(context.config.attributes["connection"], version_table=tables.SCHEMA)
with context.begin_transaction():
    context.run_migrations()
