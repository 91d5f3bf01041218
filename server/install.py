"""Building the venv: a bounded job that outlives its client, so a short first session is enough.

The relay starts it with the install lock as its stdin. Every child inherits that, so the lock is
held for as long as anything can still write to the venv, however the job dies.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import time

from sayou_core.system import disk
from sayou_core.text.redact import scrub
from sayou_core.text.tokens import one_line
from server import pythons
from server.layout import ROOT, Layout
from server.pythons import InstallError

TIME_LIMIT = 600
_UNUSED_DAYS = 14  # a session from before an update may still be using the old venv

# These would send the libraries somewhere other than the venv. Mirrors and proxies are kept.
_MISLEADING = (
    "PYTHON", "VIRTUAL_ENV", "CONDA_PREFIX", "PIP_USER", "PIP_TARGET", "PIP_PREFIX", "PIP_ROOT",
    "PIP_PYTHON", "PIP_CONSTRAINT", "UV_SYSTEM_PYTHON", "UV_CONSTRAINT", "UV_OVERRIDE",
)  # fmt: skip
_OFFLINE = (
    r"(?i)connection|timed out|name resolution|dns error|network|proxy|failed to fetch"
    r"|certificate|from versions: none"
)


def main(layout: Layout) -> None:
    try:
        _Job(layout).run()
    except InstallError as error:
        _report(layout, str(error))
    except OSError as error:
        _report(layout, f"{error}. Check that the disk has free space.")
    else:
        _summarise_waiting_sessions(layout)


def failure_message(cause: str) -> str:
    return f"sayou could not install itself. {cause} It will try again, and keeps your activity."


class _Job:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._deadline = time.monotonic() + TIME_LIMIT
        self._env = {k: v for k, v in os.environ.items() if not k.startswith(_MISLEADING)}

    def run(self) -> None:
        layout, uv = self._layout, shutil.which("uv")
        python = pythons.choose(uv)
        if disk.read(layout.path("python")) == os.fsencode(layout.python) + b"\n":
            disk.remove(layout.path("python"))
        disk.remove(layout.marker)
        try:
            self._build(python, uv)
        except InstallError as error:
            if not uv:
                raise
            # uv does not read pip's configuration, where a company's mirror may be.
            try:
                self._build(python, None)
            except InstallError:
                raise error from None
        if not (version := layout.probe()):
            raise InstallError(f"The new venv does not work. See {layout.path('install.log')}.")
        # Only for speed, and the bundle may be read-only.
        compile_core = [layout.python, "-I", "-m", "compileall", "-q", f"{ROOT}/sayou_core"]
        subprocess.run(compile_core, check=False)
        disk.write(layout.marker, version, durable=True)
        layout.publish()
        self._remove_unused()

    def _build(self, python: str, uv: str | None) -> None:
        layout = self._layout
        shutil.rmtree(layout.venv, ignore_errors=True)
        locked = ["--require-hashes", "--no-deps", "--only-binary", ":all:"]
        locked += [word for lock in layout.locks for word in ("--requirement", lock)]
        if uv:
            self._step(uv, "venv", "--no-project", "--python", python, layout.venv)
            self._step(
                uv, "pip", "install", "--python", layout.python, "--compile-bytecode", *locked
            )
        else:
            self._step(python, "-I", "-m", "venv", layout.venv)
            quietly = ["--no-input", "--disable-pip-version-check", "--no-user", "--retries", "2"]
            self._step(layout.python, "-I", "-m", "pip", "install", *quietly, *locked)

    def _step(self, *command: str) -> None:
        log = self._layout.path("install.log")
        try:
            done = subprocess.run(
                command,
                env=self._env,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=max(self._deadline - time.monotonic(), 0),
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise InstallError(f"It took over {TIME_LIMIT} s. Check the network.") from None
        # An index's URL can carry a password.
        output = scrub(done.stdout.decode("utf-8", "replace"))
        print(f"$ {' '.join(command)}\n{output}", flush=True)
        if done.returncode and re.search(_OFFLINE, output):
            raise InstallError(
                "It could not reach the Python package index to download its libraries. "
                f"Go online, or check your proxy and pip settings (details: {log})."
            )
        if done.returncode:
            last = one_line(output.strip().rpartition("\n")[2], 200)
            raise InstallError(
                f"The installer said: {last} (details: {log}). If no wheel fits this Python, "
                "name another in SAYOU_PYTHON."
            )

    def _remove_unused(self) -> None:
        for name in os.listdir(self._layout.venvs):
            marker = os.path.join(self._layout.venvs, name, "ready")
            used = os.path.getmtime(marker) if os.path.exists(marker) else 0
            if time.time() - used > _UNUSED_DAYS * 86_400:
                shutil.rmtree(os.path.dirname(marker), ignore_errors=True)


def _report(layout: Layout, cause: str) -> None:
    print(cause, file=sys.stderr)
    disk.write(layout.failure, failure_message(cause).encode("utf-8", "replace"))


def _summarise_waiting_sessions(layout: Layout) -> None:
    os.close(0)  # let go of the lock: tool calls need not wait for this
    payload = {"hook_event_name": "Setup", "session_id": "install", "cwd": layout.data}
    subprocess.run(layout.core("hook"), input=json.dumps(payload).encode(), check=False)
