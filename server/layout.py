"""The plugin's data folder. Claude Code deletes it on uninstall, so it holds no memories.

venvs/<lock's hash>/        the locked libraries; `ready` in it is written last
python                      the path of the ready venv's Python, for the hooks' shim
bin/sayou                   the command
install.lock, install.log, install-failure.txt
"""

from __future__ import annotations

import hashlib
import os
import shlex
import subprocess
import sys

from sayou_core.system import disk, extras, home

ROOT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
LAUNCHER = os.path.join(ROOT, "server", "launch.py")

# The core runs from the bundle, so an update of the plugin takes effect with no reinstall.
_START = (
    "import sys; sys.path.insert(0, sys.argv[1]); del sys.argv[:2];"
    " from sayou_core.__main__ import main; main()"
)
_PROBE = (
    "import sys, sqlite3, importlib.util as u;"
    " assert all(map(u.find_spec, ('click', 'jinja2', 'mcp', 'yaml'))); print(sys.version)"
)


class Layout:
    def __init__(self, data: str) -> None:
        self.data = data or os.path.join(home.locate(), "plugin")
        names = [""] + ["-embeddings"] * any(map(extras.has_provider, ("embedding", "metadata")))
        names += ["-remotes"] * extras.has_remote_storage()
        self.locks = [os.path.join(ROOT, "server", f"requirements{name}.lock") for name in names]
        self.venvs = self.path("venvs")
        pins = b"".join(disk.read(lock) or b"" for lock in self.locks)
        self.venv = os.path.join(self.venvs, hashlib.sha256(pins).hexdigest()[:12])
        program = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"
        self.python = os.path.join(self.venv, program)
        self.marker = os.path.join(self.venv, "ready")
        self.command = self.path("bin", "sayou")
        self.failure = self.path("install-failure.txt")

    def path(self, *names: str) -> str:
        return os.path.join(self.data, *names)

    def core(self, *arguments: str) -> list[str]:
        """The command line of `sayou ARGUMENTS`."""
        return [self.python, "-I", "-c", _START, ROOT, self.command, *arguments]

    def probe(self) -> bytes | None:
        """The version of the venv's Python, if it runs and has the libraries."""
        try:
            return subprocess.check_output(
                [self.python, "-I", "-c", _PROBE],
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=60,
            )
        except (OSError, subprocess.SubprocessError):
            return None

    def is_ready(self) -> bool:
        """False too if the Python under the venv was upgraded or removed."""
        built_with = disk.read(self.marker)
        return bool(built_with) and built_with == self.probe()

    def publish(self) -> None:
        """Point the hooks at this venv, and mark it as in use."""
        disk.write(self.path("python"), os.fsencode(self.python) + b"\n")
        os.utime(self.marker)
        disk.remove(self.failure)

    def write_command(self) -> None:
        """A path that stays the same across updates, unlike the plugin's own."""
        run = shlex.join(["-I", LAUNCHER, "run", self.data])
        script = (
            "#!/bin/sh\n"
            f"{{ read -r python <{shlex.quote(self.path('python'))}; }} 2>/dev/null\n"
            '[ -x "$python" ] || python=python3\n'
            f'exec "$python" {run} "$@"\n'
        )
        with disk.staged(self.command, os.fsencode(script)) as temporary:
            os.chmod(temporary, 0o700)
            disk.replace(temporary, self.command)

    def last_failure(self) -> str | None:
        return (disk.read(self.failure) or b"").decode("utf-8", "replace") or None
