"""The errors under the import path of sayou 0.2.2. New code imports them from `sayou`."""

from sayou.errors import AccessDeniedError, FileExistsError, FileNotFoundError

__all__ = ["AccessDeniedError", "FileExistsError", "FileNotFoundError"]
