"""One exchange with a remote: pull, merge, push."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from time import sleep
from typing import TypeVar

from sayou_core.errors import RemoteError, StoreError
from sayou_core.search.index import Progress
from sayou_core.store.change import MERGE
from sayou_core.sync import outgoing
from sayou_core.sync.intake import Intake
from sayou_core.sync.policy import Policy
from sayou_core.sync.remote_state import RemoteState
from sayou_core.sync.remotes.base import Remote
from sayou_core.workspace import purge
from sayou_core.workspace.core import Workspace

T = TypeVar("T")

PAUSES = (0.25, 1.0, 3.0)
MAX_WAIT = 120  # a remote that asks for longer is left alone until the next sync
_ROUNDS = 3  # others may keep writing; what is left then waits for the next sync


class Exchange:
    """Used inside `Workspace.run`. It can be cut off anywhere: the next goes on from there."""

    def __init__(
        self,
        ws: Workspace,
        remote: Remote,
        progress: Progress | None = None,
        pauses: tuple[float, ...] = PAUSES,
    ) -> None:
        self._ws, self._remote, self._pauses = ws, remote, pauses
        self._progress = progress or (lambda done, total: None)
        self.ledger = RemoteState(ws.history, remote.url)
        self.intake = Intake(ws, self.ledger)
        self.pushed = 0
        self.refused: dict[str, str] = {}  # by id
        self.late: list[str] = []

    @property
    def policy(self) -> Policy:
        return Policy.of(self._ws.settings, self.ledger.state.shared)

    @property
    def problems(self) -> list[str]:
        changes = filter(None, map(self._ws.history.get, self.refused))
        unsent = (f"{change.key} was not sent: {self.refused[change.id]}" for change in changes)
        return list(dict.fromkeys([*self.intake.problems, *unsent]))

    def run(self) -> None:
        for _ in range(_ROUNDS):
            self.pull()
            if self.push():
                return
        self.pull()

    def pull(self) -> None:
        """Into the history, files/ and the index."""
        self._wipe()
        with ExitStack() as stack:
            for number, _ in enumerate(self._pages()):
                if not number:
                    stack.enter_context(self._ws.in_bulk(self.intake.taken))
                self._wipe()
                self._ws.catch_up()

    def fetch(self) -> None:
        """Into the history alone."""
        for _ in self._pages():
            pass

    def _wipe(self) -> None:
        try:
            purge.wipe_traces(self._ws)
        except StoreError as error:
            self.intake.problems.append(str(error))  # the next pull tries again

    def _pages(self) -> Iterator[None]:
        """Pauses after each that had something to take."""
        ledger, done = self.ledger, 0
        while True:
            state = ledger.state
            page = self._retrying(partial(self._remote.pull, state.cursor))
            self.late = page.late
            # Where anybody who has the folder or bucket is a member, only their changes tell.
            is_shared = page.is_shared
            if is_shared is None:
                authors = (i.change.author for i in page.parcel.items if i.change.source != MERGE)
                is_shared = state.shared or any(author != self._ws.author for author in authors)
            if is_shared != state.shared:
                ledger.update(shared=is_shared)
            if page.parcel.items or page.is_reset or page.cursor != state.cursor or ledger.inbox():
                self.intake.take(page, self.policy)
                yield
            if not page.left:
                return
            done += page.packs
            self._progress(done, done + page.left)

    def push(self) -> bool:
        """Whether the cursor covers all that was sent. If not, somebody else wrote meanwhile."""
        history, ledger, is_covered = self._ws.history, self.ledger, True
        due = [change for change in ledger.due(self.policy) if change.id not in self.refused]
        done = 0
        for parcel in outgoing.parcels(history, ledger, due, self.refused):
            receipt = self._retrying(partial(self._remote.push, parcel, ledger.state.cursor))
            stored = [name for name in parcel.ids if name in receipt.stored]
            for name in set(parcel.ids) - receipt.stored:
                self.refused[name] = receipt.refused.get(name, "the remote gave no receipt for it")
            with history.transaction():
                ledger.settle(stored)
                if receipt.cursor is not None:
                    ledger.update(cursor=receipt.cursor)
            is_covered &= receipt.cursor is not None or not stored
            self.pushed += len(stored)
            done += len(parcel.items)
            self._progress(done, len(due))
        return is_covered

    def _retrying(self, request: Callable[[], T]) -> T:
        for pause in self._pauses:
            try:
                return request()
            except RemoteError as error:
                if error.retry_after is None or error.retry_after > MAX_WAIT:
                    raise
                sleep(max(error.retry_after, pause))
        return request()
