"""The optional libraries: when the settings call for them, and the error if one is missing."""

from __future__ import annotations

import os
from importlib.util import find_spec

from sayou_core.errors import InvalidInputError
from sayou_core.system import home
from sayou_core.system.settings import Settings

# `sayou auth` creates this file in state/ when it is given a bucket, so that the plugin installs
# the S3 client at its next start.
WANTS_S3 = "wants-s3"


def require(extra: str, *modules: str) -> None:
    """Raise InvalidInputError, naming the `extra` to install, if one of `modules` is missing."""
    if missing := [module for module in modules if not find_spec(module)]:
        raise InvalidInputError(
            f"This needs {missing[0]}, of the extra `{extra}`. From a clone of sayou, run: "
            f"pip install '.[{extra}]'. The plugin installs it when Claude Code next starts."
        )


def require_database(url: str) -> None:
    require("postgres" if url.startswith("postgres") else "mysql", "sqlalchemy", "alembic")


def needs_model_libraries(settings: Settings) -> bool:
    """Whether a model is set to compute embeddings or to describe notes."""
    return bool(settings.embedding_provider or settings.metadata_provider)


def needs_remote_libraries(settings: Settings) -> bool:
    """Whether this machine uses an S3 bucket or a database server."""
    return (
        bool(settings.team_database or settings.s3_bucket_name)
        or settings.sync_url.lower().startswith("s3:")
        or os.path.exists(home.state(settings.home, WANTS_S3))
        # The hooks of all sessions share one venv. It needs the database drivers even when only
        # some other session has the variable that names a team's database.
        or os.path.isdir(os.path.join(settings.home, "teams"))
    )
