"""What a change from elsewhere must be, before any store takes it."""

from __future__ import annotations

import re

from sayou_core.errors import InvalidInputError
from sayou_core.store.change import FILE, KV, LINK, PURGE, TAG, Change
from sayou_core.store.content import MAX_BYTES, digest
from sayou_core.sync.pack import ChangeSet, Item
from sayou_core.text import jsonvalue, paths

_IS_HASH = re.compile(r"[0-9a-f]{64}").fullmatch
_TIMES = range(-(2**55), 2**57)  # what a date can show, in any time zone


def sift(parcel: ChangeSet) -> tuple[ChangeSet, dict[str, str]]:
    """The sound part of a parcel, and why each other change, by id, is refused."""
    contents = {
        name: data
        for name, data in parcel.contents.items()
        if digest(data) == name and len(data) <= MAX_BYTES
    }
    items, refused = [], {}
    for item in parcel.items:
        change = item.change
        try:
            _check_fields(item)
            if change.content in parcel.contents and change.content not in contents:
                raise InvalidInputError("its content does not match its hash")
            _check_meaning(change, contents.get(change.content or ""))
        except InvalidInputError as error:
            refused[change.id] = str(error)
        except (ValueError, TypeError, AttributeError, RecursionError):
            refused[change.id] = "it is malformed"
        else:
            items.append(item)
    return ChangeSet(items, contents).without(()), refused


def _check_fields(item: Item) -> None:
    change = item.change
    texts = (change.kind, change.key, change.author, *change.meta.values())
    hashes = (*change.parents, *item.absent, *[change.content] * (change.content is not None))
    if not (
        all(isinstance(text, str) for text in texts)
        and all(_IS_HASH(each or "") for each in hashes)
        and isinstance(change.source, str | None)
        and type(change.time) is int
        and change.time in _TIMES
    ):
        raise ValueError
    if change.computed_id() != change.id:
        raise InvalidInputError("it does not match its id")


def _check_meaning(change: Change, data: bytes | None) -> None:
    """Whatever the code that reads this kind takes for granted."""
    if change.kind == FILE:
        others = (change.meta[name] for name in ("moved_to", "moved_from") if name in change.meta)
        for path in (change.key, *others):
            if paths.file_path(path) != path:
                raise InvalidInputError("its path is not one that a note can have")
        if not isinstance(jsonvalue.load(change.meta.get("generated", "{}")), dict):
            raise ValueError
        jsonvalue.load(change.meta.get("anchors", "{}"))
    elif change.kind == KV:
        (data or b"").decode()
        expiry = (int(change.meta.get(name, "")) for name in ("ttl", "expires"))
        if "expires" in change.meta and not all(number in _TIMES for number in expiry):
            raise ValueError
    elif change.kind in (LINK, TAG):
        _check_edge(change, data)
    elif change.kind == PURGE and not _IS_HASH(change.key):
        raise ValueError


def _check_edge(change: Change, data: bytes | None) -> None:
    match jsonvalue.load(change.key):
        case [str(), str(), str()] if data is None:
            return
        case [str(), str(), str()] if data:
            (value,) = jsonvalue.load(data).values()
            if abs(value) < 2**53 if change.kind == TAG else isinstance(value, str | None):
                return
    raise ValueError
