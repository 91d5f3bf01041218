"""The optional libraries: which ones the settings call for, and what to say if one is missing."""

from __future__ import annotations

import os
import re

from sayou_core.errors import InvalidInputError
from sayou_core.system import disk, home
from sayou_core.text.decode import decode

WANTS_S3 = "wants-s3"  # in state/, once `sayou auth` has been given a bucket


def require(extra: str, *modules: str) -> None:
    from importlib.util import find_spec

    if missing := [module for module in modules if not find_spec(module)]:
        raise InvalidInputError(
            f"This needs {missing[0]}, of the extra `{extra}`. From a clone of sayou, run: "
            f"pip install '.[{extra}]'. The plugin installs it when Claude Code next starts."
        )


def require_database(url: str) -> None:
    require("postgres" if url.startswith("postgres") else "mysql", "sqlalchemy", "alembic")


def has_provider(kind: str) -> bool:
    """`kind` is `embedding` or `metadata`. For the plugin's launcher, which has no YAML parser."""
    if os.environ.get(f"SAYOU_{kind.upper()}_PROVIDER", "").strip():
        return True
    return _is_in_config(rf"""\b{kind}.provider["']? *: *["']?(local|openai)""")


def has_remote_storage() -> bool:
    """Whether a bucket or a database server is named."""
    named = r"\b(s3|mysql|mariadb|postgres\w*)(\+\w+)?://"
    values = (os.environ.get(f"SAYOU_{name}", "") for name in ("DATABASE_URL", "SYNC_URL"))
    return (
        any(re.match(named, value) for value in values)
        or bool(os.environ.get("SAYOU_S3_BUCKET_NAME"))
        or os.path.exists(home.state(home.locate(), WANTS_S3))
        # Sessions share one venv for their hooks, and only some may have the variables.
        or os.path.isdir(os.path.join(home.locate(), "teams"))
        or _is_in_config(rf"({named}|bucket.name)")
    )


def _is_in_config(pattern: str) -> bool:
    try:
        config = decode(disk.read(os.path.join(home.locate(), "config.yaml")) or b"")
    except OSError:
        return False
    return bool(re.search(rf"(?im)^[^#\n]*{pattern}", config))
