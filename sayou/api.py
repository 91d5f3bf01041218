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
    """The application that `sayou drive serve` runs, on the storage named in the settings.

    `rate_limit` is the requests allowed per minute for each key; 0 turns the limit off. The MCP
    route works only once the application's lifespan has started, which ASGI servers see to. Raises
    `InvalidInputError` for a bad setting.
    """
    extras.require("api", "fastapi", "sqlalchemy", "alembic")
    from sayou_core.api import app

    return app.create(settings.load(), rate_limit, max_body_mib)
