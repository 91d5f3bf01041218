"""Bringing a key that has several heads back to one.

A merge depends only on the changes merged, so copies that meet the same heads make the same change.
Times choose which text stands first, and which of two values that cannot be combined is current.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from sayou_core.store.change import ANNOTATES, FILE, KV, MERGE, Change
from sayou_core.store.history import History
from sayou_core.sync import diff3
from sayou_core.text import dates
from sayou_core.text.decode import encoding_of, interpret, split_lines

CONFLICT = "conflict"  # in `meta`: MARKED in the text, or the WHOLE of one side is only in history
MARKED, WHOLE = "marked", "whole"
_MAX_BASE_DEPTH = 20

Lineage = dict[str, Change]  # by `_name`


class _Form(NamedTuple):
    """How a text was saved."""

    encoding: str
    mark: str
    newline: str


class Merger:
    """Used inside a transaction. Nothing is carried out of a path that `is_private`."""

    def __init__(self, history: History, is_private: Callable[[str], bool]) -> None:
        self._history = history
        self._is_private = is_private
        self._waiting: set[tuple[str, str]] = set()
        self.merged = 0

    def settle(self, keys: Iterable[tuple[str, str]]) -> None:
        self._waiting.update(keys)
        while self._waiting:
            self._settle(*self._waiting.pop())

    def _settle(self, kind: str, key: str) -> None:
        if not (changes := self._history.of_key(key, kind)):
            return
        followed = {parent for change in changes for parent in change.parents}
        head, *others = sorted((c for c in changes if c.id not in followed), key=_order)
        for other in others:
            head = self._merge(*sorted((head, other), key=_order))
            self.merged += 1
        # The head must be the key's newest change, and name the content that it shows.
        if self._history.is_purged(head.content) or not (others or head == changes[-1]):
            self._keep(head, [head])

    def _merge(self, a: Change, b: Change) -> Change:
        of_a, of_b = self._lineage([a]), self._lineage([b])
        # A side that only merges what the other has already seen has nothing to add.
        for side, own, others in ((b, of_a, of_b), (a, of_b, of_a)):
            if not any(_is_edit(change) for name, change in own.items() if name not in others):
                return self._keep(side, [a, b])
        if not (a.content and b.content):
            if not (a.content or b.content):
                return self._keep(a if "moved_to" in a.meta else b, [a, b])
            edit, gone = (a, b) if a.content else (b, a)
            return self._keep(gone if self._carry(edit, gone) else edit, [a, b])
        if self._history.content_key(a) == self._history.content_key(b):
            return self._keep(b, [a, b])
        if a.kind == FILE and (text := self._merged_text(a, b, self._bases(of_a, of_b))):
            return self._record_text(a, b, *text)
        return self._keep(b, [a, b], {CONFLICT: WHOLE} if a.kind in (FILE, KV) else {})

    def _carry(self, edit: Change, gone: Change) -> bool:
        """If the file was moved while it was edited, move the edit after it."""
        if not (path := gone.meta.get("moved_to")) or self._is_private(edit.key):
            return False
        edited, moved = self._lineage([edit]), self._lineage([gone])
        since = [change for name, change in edited.items() if name not in moved]
        if len(since) == len(edited) or any(c.key == path or not c.content for c in since):
            return False  # it is another file, which took this path
        meta = edit.content_meta | {"moved_from": edit.key}
        self._record(path, self._history.content_key(edit), [edit], meta)
        self._waiting.add((FILE, path))
        return True

    def _lineage(self, tips: list[Change]) -> Lineage:
        """What led to these. Before a departure lies another file, unless a tip is its deletion."""
        found, waiting = {_name(tip): tip for tip in tips}, list(tips)
        while waiting:
            child = waiting.pop()
            for parent in (self._history.get(each) for each in child.parents if each not in found):
                if parent and ("moved_to" not in parent.meta or "moved_to" in child.meta):
                    found[_name(parent)] = parent
                    waiting.append(parent)
        return found

    def _bases(self, a: Lineage, b: Lineage) -> list[Change]:
        """The latest changes that both sides had."""
        common = {name: change for name, change in a.items() if name in b}
        parents = (self._history.get(each) for child in common.values() for each in child.parents)
        followed = {_name(parent) for parent in parents if parent}
        return sorted((common[name] for name in common.keys() - followed), key=_order)

    def _merged_text(self, a: Change, b: Change, bases: list[Change]) -> tuple[bytes, bool] | None:
        first, second = self._text(a), self._text(b)
        if not (first and second):
            return None
        lines, has_conflict = diff3.merge(self._base(bases), first[0], second[0], _labels(a, b))
        encoding, mark, newline = second[1]
        text = "".join(line + newline for line in lines)
        is_same = first[1].encoding == encoding
        return ((mark + text).encode(encoding) if is_same else text.encode()), has_conflict

    def _base(self, bases: list[Change], depth: int = 0) -> list[str]:
        """Where there are several, what merging them gives: both sides have done that."""
        lines: list[str] = []
        for count, base in enumerate(bases[: None if depth < _MAX_BASE_DEPTH else 1]):
            found = (self._text(base) or ([],))[0]
            if count:
                older = self._bases(self._lineage(bases[:count]), self._lineage([base]))
                labels = _labels(bases[count - 1], base)
                found = diff3.merge(self._base(older, depth + 1), lines, found, labels)[0]
            lines = found
        return lines

    def _text(self, change: Change) -> tuple[list[str], _Form] | None:
        """None for a deletion, and for bytes that would not survive being read as text."""
        data = self._history.read(change) if change.content else None
        text = None if data is None else interpret(change.key, data, change.meta.get("type"))[1]
        if data is None or text is None:
            return None
        encoding = encoding_of(data)
        for mark in ("", "\ufeff"):
            if (mark + text).encode(encoding, "replace") == data:
                return split_lines(text), _Form(encoding, mark, "\r\n" if "\r\n" in text else "\n")
        return None

    def _record_text(self, a: Change, b: Change, data: bytes, has_conflict: bool) -> Change:
        meta = a.content_meta | b.content_meta | ({CONFLICT: MARKED} if has_conflict else {})
        meta.pop("generated", None)  # it described another text
        content = self._history.content.put(self._history.scrubbed(data), b.content)
        return self._record(b.key, content, [a, b], meta)

    def _keep(
        self, side: Change, parents: list[Change], more: dict[str, str] | None = None
    ) -> Change:
        kept = {k: v for k, v in side.meta.items() if k in ("moved_to", "ttl", "expires", CONFLICT)}
        content = side.content and self._history.content_key(side)
        return self._record(side.key, content, parents, side.content_meta | kept | (more or {}))

    def _record(
        self, key: str, content: str | None, parents: list[Change], meta: dict[str, str]
    ) -> Change:
        last, ids = max(parents, key=_order), tuple(sorted(parent.id for parent in parents))
        draft = Change(0, "", last.kind, key, content, ids, last.time, last.author, MERGE, meta, 0)
        change = draft._replace(id=draft.computed_id())
        if self._history.is_purged(change.id):
            return last  # the purges of its parents are on their way
        return self._history.get(change.id) or self._history.admit(change)


def _name(change: Change) -> str:
    """A file that two copies began with the same bytes, as by importing one vault, is one file."""
    is_first = change.kind == FILE and not change.parents
    return f"{change.content} {change.key}" if is_first else change.id


def _order(change: Change) -> tuple[int, str]:
    return change.time, change.id


def _is_edit(change: Change) -> bool:
    # Callers may give any source, but only a merge has two parents or is a carried move.
    is_derived = len(change.parents) > 1 or "moved_from" in change.meta
    return not (change.source == MERGE and is_derived) and ANNOTATES not in change.meta


def _labels(a: Change, b: Change) -> tuple[str, str]:
    first, second = (f"{' '.join(c.author.split())}, {dates.iso(c.time)[:19]}Z" for c in (a, b))
    return first, second
