"""Choosing the Python to build the venv with."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator

MINIMUM = [3, 11]
_NAMES = ("python3.13", "python3.12", "python3.11", "python3.14", "python3", "python")

# This script must run on any Python that is found, including Python 2.
_PROBE = """
import json, sys
def works(code):
    try:
        exec(code)
    except Exception:
        return False
    return True
print(json.dumps({
    "version": list(sys.version_info[:2]),
    "path": getattr(sys, "_base_executable", sys.executable),
    "fts5": works("import sqlite3; sqlite3.connect(':memory:')"
                  ".execute('CREATE VIRTUAL TABLE t USING fts5 (a)')"),
    "pip": works("import venv, ensurepip"),
}))
"""


class InstallError(Exception):
    """The install failed. The message tells the user the cause and the remedy."""


def choose(uv: str | None) -> str:
    """The path of the first Python that can run the core.

    If there is none, the InstallError describes the one that passed the most checks.
    """
    misses: dict[int, str] = {}  # The first complaint for each number of checks passed.
    for candidate in _candidates(uv):
        try:
            found = json.loads(_output(candidate, "-I", "-c", _PROBE))
        except ValueError:
            continue  # It does not run. It may be an inactive pyenv shim or a Windows stub.
        version = ".".join(map(str, found["version"]))
        name = f"Python {version} ({found['path']})"
        if found["version"] < MINIMUM:
            misses.setdefault(
                0,
                f"It needs Python 3.11 or newer, and found only {name}. Install a newer one "
                "(`brew install python`, `uv python install` or your system's package), or name "
                "one in SAYOU_PYTHON.",
            )
        elif not found["fts5"]:
            misses.setdefault(
                1,
                f"{name} has no SQLite with FTS5. Install a Python from python.org, Debian, "
                "Homebrew or uv, or name one in SAYOU_PYTHON.",
            )
        elif not found["pip"] and not uv:
            misses.setdefault(
                2,
                f"{name} has no ensurepip, so it cannot make a venv. On Debian or Ubuntu run "
                f"`sudo apt install python{version}-venv`; or install uv.",
            )
        else:
            return str(found["path"])
    raise InstallError(
        misses[max(misses)] if misses else "It found no Python that runs. Check SAYOU_PYTHON."
    )


def _candidates(uv: str | None) -> Iterator[str]:
    if chosen := os.environ.get("SAYOU_PYTHON"):
        yield os.path.expanduser(chosen)
        return
    yield sys.executable
    yield from filter(None, map(shutil.which, _NAMES))
    if uv:
        yield _output(uv, "python", "find", "--system", "--no-python-downloads", ">=3.11").strip()


def _output(*command: str) -> str:
    try:
        return os.fsdecode(subprocess.check_output(command, timeout=30))
    except (OSError, subprocess.SubprocessError):
        return ""
