"""Lasting memory for coding agents: plain Markdown, every version kept."""

from sayou.errors import (
    AccessDeniedError,
    ConflictError,
    FileExistsError,
    FileNotFoundError,
    InvalidInputError,
    RemoteError,
    SayouError,
    StoreError,
)
from sayou.workspace import Workspace
from sayou_core import __version__

__all__ = [
    "AccessDeniedError",
    "ConflictError",
    "FileExistsError",
    "FileNotFoundError",
    "InvalidInputError",
    "RemoteError",
    "SayouError",
    "StoreError",
    "Workspace",
    "__version__",
]
