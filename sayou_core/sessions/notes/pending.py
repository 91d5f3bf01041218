"""Summarising sessions that a kill or an unfinished install left behind, and removing old ones."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from sayou_core.capture import journal as journals
from sayou_core.errors import StoreError
from sayou_core.sessions import import_offer
from sayou_core.system import disk, home, settings
from sayou_core.workspace.core import Workspace

# Claude Code keeps a session resumable for 30 days.
KEEP_DAYS = 45
KEEP_SESSIONS = 500


def finish_pending(
    sayou_home: str, seconds: float = float("inf"), skip: journals.Journal | None = None
) -> None:
    """Fold every journal that has events, newest first, each into its own workspace.

    A session that is still running is folded too, which does no harm.
    """
    deadline = time.monotonic() + seconds
    failures: list[Exception] = []
    for position, journal in enumerate(journals.everyone(sayou_home)):
        if journal.id.startswith("agent"):
            _drop_password(journal)
        if not journal.has_events():
            if position >= KEEP_SESSIONS or journals.idle_days(journal) > KEEP_DAYS:
                # Its transcript would now look like one that was never captured.
                import_offer.stop_offering(sayou_home)
                journal.remove()
        elif time.monotonic() < deadline and journal.id != (skip and skip.id):
            try:
                _fold(journal)
            except StoreError as error:
                # A lock on the journal means that its own session is folding it.
                if not isinstance(error.__cause__, TimeoutError):
                    failures.append(error)
    for path in _imported(sayou_home):
        with suppress(FileNotFoundError):
            if time.time() - os.stat(path).st_mtime > KEEP_DAYS * 86_400:
                disk.remove(path)
    if failures:
        raise failures[0]


def _fold(journal: journals.Journal) -> None:
    from sayou_core.sessions.notes import summary  # most starts find nothing to summarise

    chosen = settings.load(journal.home, **journal.about().get("workspace", {}))
    with Workspace(chosen, timeout=0.5, catch_up_time=1, scans=False) as ws:
        summary.fold(ws, journal, timeout=0.2)


def _drop_password(journal: journals.Journal) -> None:
    """Remove the database password that release 0.3.0's reference agent saved with a session."""
    about = journal.about()
    url = about.get("workspace", {}).get("database_url", "")
    if url != home.without_secrets(url):
        journal.describe(about | {"workspace": journals.workspace_settings(**about["workspace"])})


def _imported(sayou_home: str) -> list[str]:
    folder = home.state(sayou_home, "imported")
    return [os.path.join(folder, n) for n in os.listdir(folder)] if os.path.isdir(folder) else []
