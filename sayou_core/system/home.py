"""Where sayou keeps things."""

from __future__ import annotations

import os
import sys


def locate() -> str:
    return locate_before_install()


def locate_before_install() -> str:
    """`$SAYOU_HOME`, or the folder that platformdirs' `user_data_dir` names.

    The rule is restated here because hooks run before any library is installed; a test holds
    the two together.
    """
    if chosen := os.environ.get("SAYOU_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/AppData/Local")
    elif os.path.isabs(os.environ.get("XDG_DATA_HOME", "")):
        base = os.environ["XDG_DATA_HOME"]
    elif sys.platform == "darwin":
        base = os.path.expanduser("~/Library/Application Support")
    else:
        base = os.path.expanduser("~/.local/share")
    return os.path.join(base, "sayou")


def state(home: str, *names: str) -> str:
    return os.path.join(home, "state", *names)


def without_secrets(database_url: str) -> str:
    """Enough of the URL to tell which store is meant, and no password."""
    scheme, _, rest = database_url.partition("://")
    if not rest or scheme.startswith("sqlite"):
        return database_url
    family = "postgresql" if scheme.startswith("postgres") else "mysql"
    return f"{family}://{rest.rpartition('@')[2].partition('?')[0]}"
