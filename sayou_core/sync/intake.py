"""Adding another copy's changes to the history. They may come in any order, and repeatedly."""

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
    """Takes the pages of one pull. Each page and its cursor are stored in one transaction."""

    def __init__(self, ws: Workspace, remote_state: RemoteState) -> None:
        self._ws, self._history, self._remote_state = ws, ws.history, remote_state
        self.taken = self.merged = 0
        self.problems: list[str] = []
        self._keys_to_merge: set[Key] = set()
        self._eraser = Eraser(ws, self._keys_to_merge)
        self._is_last_page = False

    def take(self, page: Page, policy: Policy) -> None:
        history, remote_state = self._history, self._remote_state
        # A change that would give its key a second head waits for the last page, since a later page
        # may hold the other copy's merge of it, or further edits.
        self._is_last_page = not page.packs_left
        valid, refused = verify.split_valid(page.change_set)
        self.problems += [
            f"A change of {str(item.change.key)[:200]!r} was not taken: {refused[item.change.id]}"
            for item in page.change_set.items
            if item.change.id in refused
        ]
        earlier = remote_state.inbox() if self._is_last_page else []
        waiting = {item.change.id: item for item in (*earlier, *valid.items)}
        # Save any hand edit of these files first, so that it is merged and not overwritten.
        for path in {i.change.key for i in waiting.values() if i.change.kind == FILE}:
            # A file that cannot be read is reported later, when files/ is updated.
            with suppress(SayouError, OSError):
                self._ws.mirror.notice(path)
        with history.transaction():
            if page.is_reset:
                # The remote has lost changes, so queue them all again. Those that it still has are
                # taken off the queue as they are pulled.
                remote_state.update(queued=0)
            arrived = list(waiting)
            self._admit_all(waiting, valid.contents)
            remote_state.queue()
            remote_state.mark_sent(arrived)
            remote_state.update_inbox(arrived, waiting.values())
            # If the remote holds something that was purged, a copy that had not heard of the purge
            # has sent it. Sending the purge again makes the remote erase it.
            for purged in filter(history.is_purged, (*valid.ids, *valid.contents)):
                remote_state.queue_again(change.id for change in history.of_key(purged, PURGE))
            self._eraser.spread(policy)
            merger = Merger(history, policy.withholds_path)
            merger.merge_keys(self._keys_to_merge)
            self._eraser.finish()
            remote_state.update(cursor=page.cursor)
        self.merged += merger.merged
        self._keys_to_merge.clear()

    def _admit_all(self, waiting: dict[str, Item], contents: dict[str, bytes]) -> None:
        """Admit changes, parents first, and remove them from `waiting`. The others stay in it."""
        # Purges go first, so that nothing they name is admitted. They are tried repeatedly, since a
        # purge whose replacement text was purged in turn needs that later purge first.
        while done := [
            change_id
            for change_id, item in waiting.items()
            if item.change.kind == PURGE and self._admit(item, contents)
        ]:
            for change_id in done:
                del waiting[change_id]
        order = TopologicalSorter(
            {change_id: item.change.parents for change_id, item in waiting.items()}
        )
        for change_id in order.static_order():
            if change_id in waiting and self._admit(waiting[change_id], contents):
                del waiting[change_id]
        # The inbox holds no content, so store that of the waiting changes now.
        for item in waiting.values():
            if (key := item.change.content) in contents and not self._history.is_purged(key):
                self._history.content.put(contents[key or ""])

    def _admit(self, item: Item, contents: dict[str, bytes]) -> bool:
        """Add a change to the history, or drop it. Returns False if it has to wait instead."""
        history, change = self._history, item.change
        if history.get(change.id):
            return True
        if history.is_purged(change.id):
            # If the change waited in the inbox, its content was stored and must now be erased.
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
            # Drop a purge that would replace a content with itself, which would make a loop.
            return True
        head = history.head(change.key, change.kind)
        is_fork = head and head.id not in change.parents and change.kind != PURGE
        if is_fork and not self._is_last_page:
            return False
        if shown and shown in contents:
            history.content.put(contents[shown], head.content if head else None)
        history.db.executemany("INSERT OR IGNORE INTO absent VALUES (?)", [(p,) for p in missing])
        self.taken += 1
        if change.kind == PURGE:
            self._eraser.apply(change)
        elif is_fork or shown != change.content:
            self._keys_to_merge.add((change.kind, change.key))
        if unknown != missing:  # At least one of its parents was purged.
            self._eraser.may_have_remnants = True
        history.admit(change)
        return True
