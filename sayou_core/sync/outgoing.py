"""Packing this copy's changes for another."""

from __future__ import annotations

from collections.abc import Iterator

from sayou_core.errors import StoreError
from sayou_core.store.change import Change
from sayou_core.store.history import History
from sayou_core.sync import pack
from sayou_core.sync.pack import ChangeSet, Item
from sayou_core.sync.remote_state import RemoteState


def parcels(
    history: History, ledger: RemoteState, changes: list[Change], failed: dict[str, str]
) -> Iterator[ChangeSet]:
    """`failed` holds, by id, why a change cannot go. What follows such a change joins it."""
    parcel, size = ChangeSet(), 0
    for change in changes:
        if not failed.keys().isdisjoint(change.parents):
            failed[change.id] = "it follows a change that was not sent"
            continue
        key = change.content
        try:
            with history.snapshot():
                if history.is_purged(change.id):
                    continue
                if key and key not in parcel.contents and not history.is_purged(key):
                    parcel.contents[key] = history.content.get(key)
                    size += len(parcel.contents[key])
        except StoreError as error:
            failed[change.id] = str(error)
            continue
        parents = {name: history.get(name) for name in change.parents}
        absent = (name for name, p in parents.items() if not p or ledger.is_withheld(p))
        parcel.items.append(Item(change, tuple(absent)))
        size += len(change.key) + sum(map(len, change.meta.values()))
        if size >= pack.FULL_BYTES or len(parcel.items) >= pack.FULL_ITEMS:
            yield parcel
            parcel, size = ChangeSet(), 0
    if parcel.items:
        yield parcel
