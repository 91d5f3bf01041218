"""The errors, where sayou 0.2.2 has them. New code imports them from `sayou`."""

from sayou.errors import AccessDeniedError, FileExistsError, FileNotFoundError

__all__ = ["AccessDeniedError", "FileExistsError", "FileNotFoundError"]
