"""Grouping the changes to be sent, with their content, into sets that each fill one pack."""

from __future__ import annotations

from collections.abc import Iterator

from sayou_core.errors import StoreError
from sayou_core.store.change import Change
from sayou_core.store.history import History
from sayou_core.sync import pack
from sayou_core.sync.pack import ChangeSet, Item
from sayou_core.sync.remote_state import RemoteState


def change_sets(
    history: History, remote_state: RemoteState, changes: list[Change], failed: dict[str, str]
) -> Iterator[ChangeSet]:
    """Yield the sets in order, leaving out any change that cannot be sent.

    `failed` maps the ids of such changes to the reason. The caller may add to it between sets. This
    adds each change whose content cannot be read, and each whose parent has failed.
    """
    change_set, size = ChangeSet(), 0
    for change in changes:
        if not failed.keys().isdisjoint(change.parents):
            failed[change.id] = "it follows a change that was not sent"
            continue
        key = change.content
        try:
            with history.snapshot():
                if history.is_purged(change.id):
                    continue
                if key and key not in change_set.contents and not history.is_purged(key):
                    change_set.contents[key] = history.content.get(key)
                    size += len(change_set.contents[key])
        except StoreError as error:
            failed[change.id] = str(error)
            continue
        parents = {name: history.get(name) for name in change.parents}
        absent = (name for name, p in parents.items() if not p or remote_state.is_withheld(p))
        change_set.items.append(Item(change, tuple(absent)))
        size += len(change.key) + sum(map(len, change.meta.values()))
        if size >= pack.FULL_BYTES or len(change_set.items) >= pack.FULL_ITEMS:
            yield change_set
            change_set, size = ChangeSet(), 0
    if change_set.items:
        yield change_set
