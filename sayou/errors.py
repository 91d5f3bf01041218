"""The errors that a `Workspace` raises. All derive from `SayouError`, none from OSError."""

from sayou_core.errors import (
    AccessDeniedError,
    AlreadyExistsError,
    ConflictError,
    InvalidInputError,
    NotFoundError,
    RemoteError,
    SayouError,
    StoreError,
)

FileExistsError = AlreadyExistsError
FileNotFoundError = NotFoundError

__all__ = [
    "AccessDeniedError",
    "ConflictError",
    "FileExistsError",
    "FileNotFoundError",
    "InvalidInputError",
    "RemoteError",
    "SayouError",
    "StoreError",
]
