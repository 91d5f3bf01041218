"""Taking in another copy's changes: in any order, any number of times."""

from __future__ import annotations

from contextlib import suppress
from graphlib import TopologicalSorter

from sayou_core.errors import SayouError
from sayou_core.store.change import FILE, PURGE
from sayou_core.sync import verify
from sayou_core.sync.erasing import Eraser, Key
from sayou_core.sync.merge import Merger
from sayou_core.sync.pack import Item
from sayou_core.sync.policy import Policy
from sayou_core.sync.remote_state import RemoteState
from sayou_core.sync.remotes.base import Page
from sayou_core.workspace.core import Workspace


class Intake:
    """One pull. Each page is one transaction, with the cursor that it leads to."""

    def __init__(self, ws: Workspace, ledger: RemoteState) -> None:
        self._ws, self._history, self._ledger = ws, ws.history, ledger
        self.taken = self.merged = 0
        self.problems: list[str] = []
        self._unsettled: set[Key] = set()
        self._eraser = Eraser(ws, self._unsettled)
        self._may_fork = False

    def take(self, page: Page, policy: Policy) -> None:
        history, ledger = self._history, self._ledger
        # Merging waits for the last page: the next may hold the merge, or more of the same edit.
        self._may_fork = not page.left
        sound, refused = verify.sift(page.parcel)
        self.problems += [
            f"A change of {str(item.change.key)[:200]!r} was not taken: {refused[item.change.id]}"
            for item in page.parcel.items
            if item.change.id in refused
        ]
        earlier = ledger.inbox() if self._may_fork else []
        waiting = {item.change.id: item for item in (*earlier, *sound.items)}
        for path in {i.change.key for i in waiting.values() if i.change.kind == FILE}:
            with suppress(SayouError, OSError):  # writing the file out will report it
                self._ws.mirror.notice(path)
        with history.transaction():
            if page.is_reset:
                ledger.update(queued=0)  # all is due again, but for what it shows from here on
            arrived = list(waiting)
            self._admit_all(waiting, sound.contents)
            ledger.queue()
            ledger.settle(arrived)
            ledger.update_inbox(arrived, waiting.values())
            # Sending a purge again has the remote erase what a late copy has put back.
            for name in filter(history.is_purged, (*sound.ids, *sound.contents)):
                ledger.queue_again(change.id for change in history.of_key(name, PURGE))
            self._eraser.spread(policy)
            merger = Merger(history, policy.keeps_path)
            merger.settle(self._unsettled)
            self._eraser.finish()
            ledger.update(cursor=page.cursor)
        self.merged += merger.merged
        self._unsettled.clear()

    def _admit_all(self, waiting: dict[str, Item], contents: dict[str, bytes]) -> None:
        """Leaves in `waiting` what lacks a parent or its content."""
        # Purges go first. One whose replacement was purged in turn has to wait for that purge.
        while done := [
            name
            for name, item in waiting.items()
            if item.change.kind == PURGE and self._admit(item, contents)
        ]:
            for name in done:
                del waiting[name]
        order = TopologicalSorter({name: item.change.parents for name, item in waiting.items()})
        for name in order.static_order():
            if name in waiting and self._admit(waiting[name], contents):
                del waiting[name]
        for item in waiting.values():
            if (key := item.change.content) in contents and not self._history.is_purged(key):
                self._history.content.put(contents[key or ""])

    def _admit(self, item: Item, contents: dict[str, bytes]) -> bool:
        """Whether the change has been dealt with."""
        history, change = self._history, item.change
        if history.get(change.id):
            return True
        if history.is_purged(change.id):
            # Its content was stored, if it had to wait.
            self._eraser.has_erased |= history.content.has(change.content or "")
            return True
        unknown = [parent for parent in change.parents if not history.get(parent)]
        missing = [parent for parent in unknown if not history.is_purged(parent)]
        shown = change.content and history.content_key(change)
        if not set(missing) <= set(item.absent) or (
            shown and shown not in contents and not history.content.has(shown)
        ):
            return False
        if change.kind == PURGE and shown == change.key:
            return True  # it would have a content stand in for itself
        head = history.head(change.key, change.kind)
        is_fork = head and head.id not in change.parents and change.kind != PURGE
        if is_fork and not self._may_fork:
            return False
        if shown and shown in contents:
            history.content.put(contents[shown], head.content if head else None)
        history.db.executemany("INSERT OR IGNORE INTO absent VALUES (?)", [(p,) for p in missing])
        self.taken += 1
        if change.kind == PURGE:
            self._eraser.obey(change)
        elif is_fork or shown != change.content:
            self._unsettled.add((change.kind, change.key))
        self._eraser.may_have_remnants |= unknown != missing
        history.admit(change)
        return True
