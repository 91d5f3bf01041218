"""The one exception to keeping everything: erasing a path, or a text wherever it occurs."""

from __future__ import annotations

import json
from typing import NamedTuple

from sayou_core.errors import InvalidInputError, StoreError
from sayou_core.store import names
from sayou_core.store.change import FILE, IMPORT, LINK, PURGE, Change, Stamp, canonical
from sayou_core.store.content import digest
from sayou_core.store.history import History
from sayou_core.text.decode import decode, encoding_of

MARK = "[purged]"
_WORDS = ("moved_from", "moved_to", "copied_from", "generated")  # the user's, among `meta`


class Plan(NamedTuple):
    """What a purge would touch."""

    text: str | None
    contents: set[str]  # to scrub
    changes: list[Change]  # to erase
    affected: list[Change]


def plan_path(history: History, head: Change) -> Plan:
    """Every version of the file, under each name that it has had."""
    if "moved_to" in head.meta:
        now = history.follow(head.key, head.seq - 1)
        raise InvalidInputError(f"{head.key} moved to {now}. Purge that, which erases both names.")
    changes = history.ancestry(head, past_departures=False)
    ids = {change.id for change in changes}
    for path in {change.key for change in changes}:
        for change in history.of_key(path):
            if "moved_to" in change.meta and ids.issuperset(change.parents):
                changes.append(change)  # the deletion that a move left behind
                ids.add(change.id)
    for link in history.select("SELECT * FROM changes WHERE kind = ?", LINK):
        if head.key in (history.follow(end, link.seq) for end in json.loads(link.key)[:2]):
            changes.append(link)
    return Plan(None, set(), changes, [change for change in changes if change.kind == FILE])


def plan_text(history: History, text: str) -> Plan:
    if _is_too_short(text):
        raise InvalidInputError(f"{text!r} is too short to purge safely. Give more of the text.")
    contents = {key for key, data in history.content.intact() if scrub(data, text) != data}
    everything = history.select("SELECT * FROM changes WHERE kind != ? ORDER BY seq", PURGE)
    # A change cannot be edited, so one that names the text is replayed, with all that follows it.
    replayed: dict[str, Change] = {}
    for change in everything:
        labels = (change.key, change.author, change.source or "", *map(change.meta.get, _WORDS))
        if any(text in (label or "") for label in labels) or not replayed.keys().isdisjoint(
            change.parents
        ):
            replayed[change.id] = change
    affected = [c for c in everything if c.id in replayed or history.content_key(c) in contents]
    return Plan(text, contents, list(replayed.values()), affected)


def plan_within(history: History, text: str, changes: list[Change]) -> Plan:
    """Only the content of `changes`."""
    affected = [c for c in changes if c.content and scrub(data := history.read(c), text) != data]
    return Plan(text, set(map(history.content_key, affected)), [], affected)


def scrubbed_text(before: bytes, after: bytes) -> str | None:
    """The text whose purge turned `before` into `after`. A purge itself never names it."""
    old, new = decode(before), decode(after)
    if (count := new.count(MARK) - old.count(MARK)) <= 0:
        return None
    same = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(old))
    start = new.rfind(MARK, 0, same + len(MARK))
    text = old[start : start + (len(old) - len(new)) // count + len(MARK)]
    return None if _is_too_short(text) or scrub(before, text) != after else text


def _is_too_short(text: str) -> bool:
    return len(text.strip()) < 4 or text in MARK


def carry_out(history: History, plan: Plan, stamp: Stamp) -> None:
    """Apply `plan` to the rows. The caller holds the transaction."""
    history.erase(plan.changes)
    if plan.text:
        _scrub_contents(history, plan.text, plan.contents, stamp)
        _replay(history, plan.text, plan.changes)
        for kind, key in {
            (change.kind, change.key.replace(plan.text, MARK)) for change in plan.affected
        }:
            head = history.current(key, kind)
            if head and head.content in plan.contents:
                meta = head.content_meta if kind == FILE else head.meta
                history.put(key, history.read(head), stamp, meta, kind)
    for change in plan.changes:
        meta = {"of": "change"}
        if (
            IMPORT in change.meta and not plan.text
        ):  # so that importing again does not bring it back
            meta[IMPORT] = digest(change.meta[IMPORT].encode())
        history.append(PURGE, change.id, None, [], stamp, meta)
    # What once replaced a purged content is on other copies under no change's name.
    for key in sorted(_shown(history, "kind = ?") - _shown(history, "kind != ?")):
        if key != digest(MARK.encode()):
            mark = history.content.put(MARK.encode())
            history.append(PURGE, key, mark, [], stamp, {"of": "content"})
    erase_unused(history)


def erase_unused(history: History) -> bool:
    """Whether there was any content that no change shows."""
    waiting = history.db.execute("SELECT content FROM inbox WHERE content NOT NULL").fetchall()
    used = _shown(history, "kind = ?") | _shown(history, "kind != ?")
    used.update(history.replacement(key) for (key,) in waiting)
    history.content.erase(unused := set(history.content.hashes()) - used)
    return bool(unused)


def _shown(history: History, condition: str) -> set[str]:
    query = f"SELECT DISTINCT content FROM changes WHERE content NOT NULL AND {condition}"
    return {history.replacement(key) for (key,) in history.db.execute(query, (PURGE,)).fetchall()}


def compact(history: History) -> None:
    """Rewrite the database and empty its log, where erased bytes would otherwise linger."""
    history.db.execute("VACUUM")
    is_blocked, _, _ = history.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if is_blocked:
        raise StoreError(
            f"Another process is reading {history.path}, so its log may still hold the text. "
            "Close that process and purge again."
        )


def scrub(data: bytes, text: str) -> bytes:
    """`data` without `text`, in any encoding that notes are read in."""
    bare = text.replace("\r\n", "\n")
    spellings = {bare, bare.replace("\n", "\r\n"), canonical(bare)[1:-1]}  # the last, in JSON
    encodings = dict.fromkeys([encoding_of(data), "utf-8", "cp1252"])
    for encoding in encodings:
        for spelling in spellings:
            needle = spelling.encode(encoding, "ignore")
            if needle.decode(encoding) == spelling:
                data = data.replace(needle, MARK.encode(encoding))
    return data


def _scrub_contents(history: History, text: str, keys: set[str], stamp: Stamp) -> None:
    for key in sorted(keys):
        clean = scrub(history.content.get(key), text)
        history.content.put(clean)
        history.append(PURGE, key, digest(clean), [], stamp, {"of": "content"})


def _replay(history: History, text: str, changes: list[Change]) -> None:
    def clean(label: str) -> str:
        return label.replace(text, MARK)

    copies: dict[str, Change] = {}
    keys: dict[str, str] = {}
    for change in changes:
        if change.key not in keys:
            key = clean(change.key)
            is_taken = key != change.key and history.head(key, change.kind)
            keys[change.key] = names.distinct(key, change.id) if is_taken else key
        parents = [copies[parent] for parent in change.parents if parent in copies]
        parents += filter(None, map(history.get, change.parents))
        stamp = Stamp(change.time, clean(change.author), change.source and clean(change.source))
        meta = {name: clean(v) if name in _WORDS else v for name, v in change.meta.items()}
        content = change.content and history.content_key(change)
        copies[change.id] = history.append(
            change.kind, keys[change.key], content, parents, stamp, meta
        )
