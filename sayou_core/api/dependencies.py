"""FastAPI dependencies: a route's parameter types say which role and workspace it requires."""

from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from sayou_core.api import guard
from sayou_core.api.drive import Drive, insist_on_writer
from sayou_core.errors import AccessDeniedError
from sayou_core.sync.sql import keys
from sayou_core.sync.sql.keys import Caller
from sayou_core.workspace.core import Workspace

Json = dict[str, Any]


async def _drive(request: Request) -> Drive:
    drive: Drive = request.app.state.drive
    return drive


async def _caller(_: Annotated[object, Depends(HTTPBearer(auto_error=False))]) -> Caller:
    """The caller that `Guard` authenticated. `HTTPBearer` only adds the scheme to OpenAPI."""
    return guard.CALLER.get()


TheDrive = Annotated[Drive, Depends(_drive)]
Reader = Annotated[Caller, Depends(_caller)]


async def _writer(caller: Reader) -> Caller:
    insist_on_writer(caller)
    return caller


async def _admin(caller: Reader) -> Caller:
    if caller.role != keys.ADMIN:
        raise AccessDeniedError("Only an admin's key may manage keys. Ask an admin.")
    return caller


Writer = Annotated[Caller, Depends(_writer)]
Admin = Annotated[Caller, Depends(_admin)]


def _readable(drive: TheDrive, caller: Reader, slug: str) -> Workspace:
    return drive.workspace(caller, slug)


def _writable(drive: TheDrive, caller: Writer, slug: str) -> Workspace:
    return drive.workspace(caller, slug)


Readable = Annotated[Workspace, Depends(_readable)]
Writable = Annotated[Workspace, Depends(_writable)]
