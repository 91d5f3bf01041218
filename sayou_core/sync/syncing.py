"""Syncing a workspace with its remote, and saying how that stands."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from sayou_core.errors import InvalidInputError, SayouError, StoreError
from sayou_core.search.index import Progress
from sayou_core.sync import background, conflicts, connection
from sayou_core.sync.dial import dial
from sayou_core.sync.engine import Exchange
from sayou_core.sync.policy import Policy
from sayou_core.sync.remote_state import RemoteState
from sayou_core.sync.results import SyncResult, SyncStatus
from sayou_core.system import disk
from sayou_core.text import dates
from sayou_core.workspace.core import Workspace

_TIMEOUT = 660  # for another sync to end; longer than a background job may run
_KEPT_PROBLEMS = 20


def sync(ws: Workspace, progress: Progress | None = None) -> SyncResult:
    """What single changes fail of is in `problems`. A remote that fails raises RemoteError."""
    return ws.run(lambda: _sync(ws, progress), synced=False)


def status(ws: Workspace) -> SyncStatus:
    """Asks nothing of the remote."""
    return ws.run(lambda: _status(ws), synced=False)


@contextmanager
def alone(ws: Workspace) -> Iterator[None]:
    """Two syncs at once would do no harm, but would send everything twice."""
    with ExitStack() as stack:
        try:
            stack.enter_context(disk.locked(background.path(ws.settings, "sync.lock"), _TIMEOUT))
        except TimeoutError:
            raise StoreError("Another sync of this workspace has not ended. End it.") from None
        yield


def _sync(ws: Workspace, progress: Progress | None) -> SyncResult:
    with alone(ws):
        if not (found := connection.find(ws.settings)):
            raise InvalidInputError("There is no remote to sync with. Set one with `sayou auth`.")
        ledger = RemoteState(ws.history, found.url)
        try:
            with dial(ws.settings, found) as remote:
                exchange = Exchange(ws, remote, progress)
                exchange.run()
        except SayouError as error:
            ledger.update(problems=json.dumps([str(error)]))
            raise
        problems = exchange.problems
        ledger.update(synced=dates.now(), problems=json.dumps(problems[:_KEPT_PROBLEMS]))
        disk.remove(background.path(ws.settings, background.RESTING))
    return SyncResult(
        **_status(ws) | {"problems": problems},
        pulled=exchange.intake.taken,
        pushed=exchange.pushed,
        merged=exchange.intake.merged,
        late=exchange.late,
    )


def _status(ws: Workspace) -> SyncStatus:
    remote = connection.find(ws.settings)
    found = SyncStatus(
        mode="cloud" if remote else "local",
        remote=remote.url if remote else None,
        last_sync=None,
        pending=0,
        withheld=0,
        waiting=0,
        sends_sessions=False,
        conflicts=conflicts.unresolved(ws),
        problems=[],
    )
    if remote:
        ledger = RemoteState(ws.history, remote.url)
        state = ledger.state
        policy = Policy.of(ws.settings, state.shared or bool(ws.settings.team_database))
        found["last_sync"] = dates.iso(state.synced) if state.synced else None
        found["pending"] = len(ledger.due(policy))
        found["withheld"], found["waiting"] = ledger.withheld_count(), len(ledger.inbox())
        found["sends_sessions"] = policy.sends_sessions
        found["problems"] = json.loads(state.problems)
    return found
