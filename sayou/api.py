"""The drive as an ASGI application. Needs the extra `api`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sayou_core import api
from sayou_core.system import extras, settings

if TYPE_CHECKING:
    from fastapi import FastAPI

__all__ = ["create_http_app"]


def create_http_app(
    *, rate_limit: int = api.RATE_LIMIT, max_body_mib: int = api.MAX_BODY_MIB
) -> FastAPI:
    """What `sayou drive serve` serves, on the storage that the settings name.

    `rate_limit` is requests a minute for each key; 0 means none. MCP needs the application's
    lifespan to have been run, as ASGI servers do. Raises `InvalidInputError` for a bad setting.
    """
    extras.require("api", "fastapi", "sqlalchemy", "alembic")
    from sayou_core.api import app

    return app.create(settings.load(), rate_limit, max_body_mib)
