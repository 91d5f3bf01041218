"""Scanning files/ for hand edits, without making a page wait when there are many files."""

from __future__ import annotations

from starlette.background import BackgroundTask

from sayou_core.errors import StoreError
from sayou_core.workspace.console import browse
from sayou_core.workspace.core import Workspace

# With up to this many files, the scan is quick enough to run before the page.
MAX_FILES_TO_WAIT_FOR = 2000


class Scanner:
    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._scan()

    def scan_or_defer(self) -> BackgroundTask | None:
        """Scan a small folder now. For a large one, return a task to run after the response."""
        if self._files > MAX_FILES_TO_WAIT_FOR:
            return BackgroundTask(self._scan_in_background)
        self._scan()
        return None

    def _scan(self) -> None:
        # `run` scans the folder whenever a scan is due, so any operation triggers one.
        self._files = self._ws.run(lambda: browse.file_count(self._ws), synced=False)

    def _scan_in_background(self) -> None:
        try:
            self._scan()
        except StoreError:
            # Make the next request scan in the foreground, where it can show the error.
            self._files = 0
