"""Getting the venv ready from inside a server, while other servers may be doing the same."""

from __future__ import annotations

import os
import subprocess
import sys
import threading
import time

from sayou_core.system import disk
from server.install import TIME_LIMIT, failure_message
from server.layout import LAUNCHER, Layout
from server.pythons import InstallError

_RETRY_AFTER = (60, 300, 1800)  # seconds; after these, only a tool call or a new session retries


class Provisioner:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._lock = threading.Lock()
        self._failure = (0.0, "")

    def keep_trying(self) -> None:
        """For a background thread: hooks need the venv even if no tool is ever called."""
        for pause in (0, *_RETRY_AFTER):
            time.sleep(pause)
            try:
                self.ensure()
            except InstallError as error:
                print(error, file=sys.stderr)
            else:
                return

    def ensure(self) -> None:
        """Return once the venv is ready, or raise InstallError."""
        asked = time.monotonic()
        with self._lock:
            if self._failure[0] < asked:  # an attempt that failed while we waited counts as ours
                try:
                    return self._attempt()
                except InstallError as error:
                    self._failure = time.monotonic(), str(error)
                except OSError as error:
                    cause = f"{error}. Check that {self._layout.data} can be written."
                    self._failure = time.monotonic(), failure_message(cause)
            raise InstallError(self._failure[1])

    def _attempt(self) -> None:
        layout = self._layout
        layout.write_command()
        failed_before = self._failure_stamp()
        for _ in range(2):  # a second time if the job was killed
            if layout.is_ready():
                return layout.publish()
            if self._failure_stamp() != failed_before:
                break
            self._install_or_wait(failed_before)
        if layout.is_ready():
            return layout.publish()
        raise InstallError(
            layout.last_failure()
            or failure_message(f"The installer stopped; see {layout.path('install.log')}.")
        )

    def _install_or_wait(self, failed_before: int) -> None:
        layout = self._layout
        with open(disk.open_private(layout.path("install.lock"), os.O_RDWR), "rb") as lock:
            deadline = time.monotonic() + TIME_LIMIT + 60
            while not disk.try_lock(lock.fileno()):
                if time.monotonic() > deadline:
                    raise InstallError(failure_message("Another install never ended. End it."))
                time.sleep(0.1)
            if layout.is_ready() or self._failure_stamp() != failed_before:
                return
            with open(layout.path("install.log"), "wb") as log:
                job = subprocess.Popen(
                    [sys.executable, "-I", LAUNCHER, "install", layout.data],
                    stdin=lock,
                    stdout=log,
                    stderr=log,
                    cwd=layout.data,  # away from the project's own pip, uv and pyenv settings
                    start_new_session=True,
                )
        job.wait()

    def _failure_stamp(self) -> int:
        try:
            return os.stat(self._layout.failure).st_mtime_ns
        except FileNotFoundError:
            return 0
