"""Noticing hand edits without making a page wait for a look at thousands of files."""

from __future__ import annotations

from starlette.background import BackgroundTask

from sayou_core.errors import StoreError
from sayou_core.workspace.console import browse
from sayou_core.workspace.core import Workspace

FEW = 2000  # files, which a page may wait for


class Scanner:
    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._scan()

    def scan_or_put_off(self) -> BackgroundTask | None:
        """Scans a small folder now. For a large one, gives a task to run after the answer."""
        if self._files > FEW:
            return BackgroundTask(self._scan_unwatched)
        self._scan()
        return None

    def _scan(self) -> None:
        # Any operation scans, if a scan is due.
        self._files = self._ws.run(lambda: browse.file_count(self._ws), synced=False)

    def _scan_unwatched(self) -> None:
        try:
            self._scan()
        except StoreError:
            self._files = 0  # so that the next page meets the failure, and shows it
