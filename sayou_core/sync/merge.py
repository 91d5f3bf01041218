"""Merging the heads of a key, which concurrent edits leave, back into one.

A merge depends only on the changes merged, so copies that meet the same heads make the same change,
byte for byte. Times decide only which text comes first in a conflict, and which of two values that
cannot be combined becomes current. docs/protocol.md lists the rules.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from sayou_core.store.change import ANNOTATES, FILE, KV, MERGE, Change
from sayou_core.store.history import History
from sayou_core.sync import diff3
from sayou_core.text import dates
from sayou_core.text.decode import BOM, interpret, split_lines
from sayou_core.text.legacy_encoding import encoding_of

CONFLICT = "conflict"  # The key in a merge's `meta` that says which kind of conflict it has.
MARKED = "marked"  # The text holds both sides, between conflict marks.
WHOLE = "whole"  # The content is the later side, and the other is only in the history.
# Merging several bases into one can need their own bases in turn. This bounds the recursion.
_MAX_BASE_DEPTH = 20

Lineage = dict[str, Change]  # Changes and their ancestors, keyed by `_identity`.


class _Text(NamedTuple):
    """A version's lines, and how they were saved."""

    lines: list[str]
    encoding: str
    bom: str
    newline: str


class Merger:
    """Use this inside a transaction. No edit is moved out of a path for which `is_private`."""

    def __init__(self, history: History, is_private: Callable[[str], bool]) -> None:
        self._history = history
        self._is_private = is_private
        self._waiting: set[tuple[str, str]] = set()
        self.merged = 0

    def merge_keys(self, keys: Iterable[tuple[str, str]]) -> None:
        self._waiting.update(keys)
        while self._waiting:
            self._merge_key(*self._waiting.pop())

    def _merge_key(self, kind: str, key: str) -> None:
        if not (changes := self._history.of_key(key, kind)):
            return
        superseded = {parent for change in changes for parent in change.parents}
        head, *others = sorted((c for c in changes if c.id not in superseded), key=_order)
        for other in others:
            head = self._merge(*sorted((head, other), key=_order))
            self.merged += 1
        # The store takes a key's newest change as its head. After a purge the real head may be an
        # older change, or name a content that was replaced, so restate it in a new change.
        if self._history.is_purged(head.content) or not (others or head == changes[-1]):
            self._keep(head, [head])

    def _merge(self, a: Change, b: Change) -> Change:
        """Merge two heads. `a` is the earlier by `_order`, so every machine merges them alike."""
        of_a, of_b = self._lineage([a]), self._lineage([b])
        # If all that one side adds is merges, it has no edit of its own, and the other side wins.
        for side, own, others in ((b, of_a, of_b), (a, of_b, of_a)):
            if not any(
                _is_edit(change) for identity, change in own.items() if identity not in others
            ):
                return self._keep(side, [a, b])
        if not (a.content and b.content):
            if not (a.content or b.content):
                return self._keep(a if "moved_to" in a.meta else b, [a, b])
            edit, deletion = (a, b) if a.content else (b, a)
            return self._keep(deletion if self._follow_move(edit, deletion) else edit, [a, b])
        if self._history.content_key(a) == self._history.content_key(b):
            return self._keep(b, [a, b])
        if a.kind == FILE and (text := self._merged_text(a, b, self._bases(of_a, of_b))):
            return self._add_text_merge(a, b, *text)
        return self._keep(b, [a, b], {CONFLICT: WHOLE} if a.kind in (FILE, KV) else {})

    def _follow_move(self, edit: Change, deletion: Change) -> bool:
        """If `deletion` moved the file that `edit` changed, move the edit too and return True."""
        if not (path := deletion.meta.get("moved_to")) or self._is_private(edit.key):
            return False
        edited, moved = self._lineage([edit]), self._lineage([deletion])
        since = [change for identity, change in edited.items() if identity not in moved]
        if len(since) == len(edited) or any(c.key == path or not c.content for c in since):
            # The edit is of another file, which only took over the path, or which already came from
            # the move's destination.
            return False
        meta = edit.content_meta | {"moved_from": edit.key}
        self._add_merge(path, self._history.content_key(edit), [edit], meta)
        self._waiting.add((FILE, path))
        return True

    def _lineage(self, tips: list[Change]) -> Lineage:
        """These changes and their ancestors.

        The walk stops where a file moved away from the path, since the changes before that belong
        to that other file. It goes on if the tip is itself that move.
        """
        found, waiting = {_identity(tip): tip for tip in tips}, list(tips)
        while waiting:
            child = waiting.pop()
            for parent in (self._history.get(each) for each in child.parents if each not in found):
                if parent and ("moved_to" not in parent.meta or "moved_to" in child.meta):
                    found[_identity(parent)] = parent
                    waiting.append(parent)
        return found

    def _bases(self, a: Lineage, b: Lineage) -> list[Change]:
        """The latest changes that both sides have. There are several after criss-cross merges."""
        common = {identity: change for identity, change in a.items() if identity in b}
        parents = (self._history.get(each) for child in common.values() for each in child.parents)
        superseded = {_identity(parent) for parent in parents if parent}
        return sorted((common[identity] for identity in common.keys() - superseded), key=_order)

    def _merged_text(self, a: Change, b: Change, bases: list[Change]) -> tuple[bytes, bool] | None:
        """The merged bytes and whether they hold a conflict, or None if a side is not text."""
        first, second = self._text(a), self._text(b)
        if not (first and second):
            return None
        base = self._base(bases)
        lines, has_conflict = diff3.merge(base, first.lines, second.lines, _labels(a, b))
        text = "".join(line + second.newline for line in lines)
        if first.encoding != second.encoding:
            # Either side's encoding may lack some of the other's characters, so use UTF-8.
            return text.encode(), has_conflict
        return (second.bom + text).encode(second.encoding), has_conflict

    def _base(self, bases: list[Change], depth: int = 0) -> list[str]:
        """The lines to merge against. Several bases are first merged, as both sides did before."""
        lines: list[str] = []
        if depth >= _MAX_BASE_DEPTH:
            bases = bases[:1]
        for count, base in enumerate(bases):
            text = self._text(base)
            found = text.lines if text else []
            if count:
                older = self._bases(self._lineage(bases[:count]), self._lineage([base]))
                labels = _labels(bases[count - 1], base)
                found, _ = diff3.merge(self._base(older, depth + 1), lines, found, labels)
            lines = found
        return lines

    def _text(self, change: Change) -> _Text | None:
        """None for a deletion, a binary file, or bytes that decoding and encoding would alter."""
        if not change.content:
            return None
        data = self._history.read(change)
        # The encoding that the change records is ignored, since the first release cannot read it,
        # and every release must merge to the same bytes.
        _, text = interpret(change.key, data, change.meta.get("type"))
        if text is None:
            return None
        encoding = encoding_of(data)
        for bom in ("", BOM):
            if (bom + text).encode(encoding, "replace") == data:
                return _Text(split_lines(text), encoding, bom, "\r\n" if "\r\n" in text else "\n")
        return None

    def _add_text_merge(self, a: Change, b: Change, data: bytes, has_conflict: bool) -> Change:
        meta = a.content_meta | b.content_meta | ({CONFLICT: MARKED} if has_conflict else {})
        # The generated fields described a text from before the merge.
        meta.pop("generated", None)
        content = self._history.content.put(self._history.scrubbed(data), b.content)
        return self._add_merge(b.key, content, [a, b], meta)

    def _keep(
        self, side: Change, parents: list[Change], extra_meta: dict[str, str] | None = None
    ) -> Change:
        """Add a merge of `parents` whose content is that of `side`."""
        kept = {k: v for k, v in side.meta.items() if k in ("moved_to", "ttl", "expires", CONFLICT)}
        content = side.content and self._history.content_key(side)
        return self._add_merge(
            side.key, content, parents, side.content_meta | kept | (extra_meta or {})
        )

    def _add_merge(
        self, key: str, content: str | None, parents: list[Change], meta: dict[str, str]
    ) -> Change:
        last, ids = max(parents, key=_order), tuple(sorted(parent.id for parent in parents))
        draft = Change(
            seq=0,
            id="",
            kind=last.kind,
            key=key,
            content=content,
            parents=ids,
            time=last.time,
            author=last.author,
            source=MERGE,
            meta=meta,
            version=0,
        )
        change = draft._replace(id=draft.computed_id())
        if self._history.is_purged(change.id):
            # Another copy made this same merge and purged it. The purges of its parents will
            # follow.
            return last
        return self._history.get(change.id) or self._history.admit(change)


def _identity(change: Change) -> str:
    """A change's id, except that first versions with the same path and bytes count as one.

    Two machines that import the same folder thus have a common base for each file.
    """
    is_first = change.kind == FILE and not change.parents
    return f"{change.content} {change.key}" if is_first else change.id


def _order(change: Change) -> tuple[int, str]:
    return change.time, change.id


def _is_edit(change: Change) -> bool:
    # Any caller can give a write the source "merge", so the source alone proves nothing. A real
    # merge also has two parents, or is a move made by `_follow_move`.
    is_derived = len(change.parents) > 1 or "moved_from" in change.meta
    return not (change.source == MERGE and is_derived) and ANNOTATES not in change.meta


def _labels(a: Change, b: Change) -> tuple[str, str]:
    first, second = (f"{' '.join(c.author.split())}, {dates.iso(c.time)[:19]}Z" for c in (a, b))
    return first, second
