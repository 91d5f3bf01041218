"""Noticing hand edits without making a page wait for a look at thousands of files."""

from __future__ import annotations

import time

from starlette.background import BackgroundTask

from sayou_core.errors import StoreError
from sayou_core.workspace.core import Workspace

QUICK = 0.02  # seconds that a page may wait for it
_IDLE = 0.001  # a call that takes less has found no scan to be due


class Scanner:
    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._took = 0.0
        self._scan()

    def scan_or_put_off(self) -> BackgroundTask | None:
        """Scans now if that was quick the last time. Otherwise gives a task for afterwards."""
        if self._took > QUICK:
            return BackgroundTask(self._scan_unwatched)
        self._scan()
        return None

    def _scan(self) -> None:
        started = time.thread_time()
        self._ws.run(lambda: None, tied=False)  # any operation scans, if a scan is due
        if (took := time.thread_time() - started) > _IDLE:
            self._took = took

    def _scan_unwatched(self) -> None:
        try:
            self._scan()
        except StoreError:
            self._took = 0  # so that the next page meets the failure, and shows it
