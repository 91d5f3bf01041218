"""Folding a session's journal into its note.

The note is a short head, rewritten each turn, and a log that only grows. So a turn costs what it
added, and whatever a person changed in the note by hand stays as they left it.
"""

from __future__ import annotations

import os
from copy import deepcopy
from typing import TYPE_CHECKING, TypedDict

from sayou_core.capture import journal as journals
from sayou_core.capture.journal import Journal
from sayou_core.sessions.note_format import STATE_HEADING, code, failure
from sayou_core.sessions.notes import digest as digests
from sayou_core.sessions.notes import fixes
from sayou_core.sessions.notes.digest import Digest
from sayou_core.sessions.notes.fixes import Author, Fix
from sayou_core.store import content
from sayou_core.store.change import FILE, Change
from sayou_core.system import disk
from sayou_core.text import dates, paths, record
from sayou_core.text.decode import decode
from sayou_core.text.tokens import clip
from sayou_core.workspace import write
from sayou_core.workspace.core import Workspace, operation
from sayou_core.workspace.project_dir import ProjectDir

if TYPE_CHECKING:
    from sayou_core.capture.journal import Event

SOURCE = "session"
_MAX_HELD = 20_000
_HASHING = 0.4  # seconds
_SLACK = 2_000_000
_OVERWRITTEN = "0" * 12  # a hash that no file has


class Progress(TypedDict):
    digest: Digest
    mending: fixes.Mending
    hashes: dict[str, str | None]  # of the files that it changed
    root: str  # of the checkout that they are in
    batch: str  # hash of the last batch of events in it
    path: str | None
    head: list[str]  # the blocks of the note's head, as last written
    held: str  # log that waits for the session to become worth a note
    content: str | None  # hash of the note as last written


@operation
def fold(ws: Workspace, journal: Journal, timeout: float = 1) -> None:
    """Bring the note up to date. Each event lands exactly once, wherever a crash falls."""
    with disk.locked(journal.file("summary.lock"), timeout):
        for batch in journal.batches():
            before = progress(ws, journal)
            events = list(journals.parse(batch))
            if events and not (before and before["batch"] == content.digest(batch)):
                _fold_batch(ws, journal, before, events, content.digest(batch))


@operation
def progress(ws: Workspace, journal: Journal) -> Progress | None:
    """Progress is saved ahead of the note, so it counts only if the history has that note."""
    saved = disk.read_state(journal.file("summary.json")) or disk.read_state(journal.imported)
    newer: Progress | None = saved.get("after")
    if newer and newer["content"]:
        query = "SELECT 1 FROM changes WHERE kind = ? AND key = ? AND content = ?"
        if not ws.history.db.execute(query, (FILE, newer["path"], newer["content"])).fetchone():
            return saved.get("before")
    return newer


def fresh(started: int) -> Progress:
    return Progress(
        digest=digests.empty(started), mending=fixes.empty(), hashes={}, root="",
        batch="", path=None, head=[], held="", content=None,
    )  # fmt: skip


def advance(progress: Progress, events: list[Event]) -> tuple[str, list[Fix]]:
    """Take in `events`. Gives what they add to the log, and the fixes that they touch."""
    log = digests.absorb(progress["digest"], events)
    for event in events:
        if event["kind"] == "file":
            progress["root"] = event.get("root", "")
            progress["hashes"][event["path"]] = event.get("hash")
    kept = progress["digest"]["files"]
    progress["hashes"] = {name: progress["hashes"].get(name) for name in kept}
    return log, fixes.absorb(progress["mending"], events)


def _fold_batch(
    ws: Workspace, journal: Journal, before: Progress | None, events: list[Event], batch: str
) -> None:
    note = _note(ws, before["path"]) if before and before["path"] else None
    if before and (note or not before["path"]):
        after = fresh(0) | deepcopy(before)
    else:
        # New, or its note was deleted: what the user removed must not come back.
        after = fresh(events[0]["time"])
    digest, about = after["digest"], journal.about()
    log, mended = advance(after, events)
    log, after["batch"] = after["held"] + log, batch
    if not digest["has_substance"]:
        after["held"] = log if len(log) < _MAX_HELD else ""
        disk.write_state(journal.file("summary.json"), {"after": after})
        return

    author = Author(about.get("project", "unknown"), journal.id, about.get("host", "claude"))
    _hash_files(after, author.project, events[0]["time"])
    path = note.key if note else new_path(author, digest)
    blocks = head(author, after)
    with ws.writing(path, *(fixes.path_of(author, fix) for fix in mended)):
        if note := ws.history.current(path):
            text = decode(ws.history.read(note)).replace("\r\n", "\n")
            for old, new in zip(after["head"], blocks, strict=False):
                text = text.replace(old, new, 1)
        else:
            text = "".join(blocks)
        data, stamp = (text + log).encode(), ws.stamp(SOURCE, digest["updated"])
        for fix in mended:
            fixes.save(ws.history, author, fix, after["hashes"], digest.get("commit"), stamp)
        after.update({"path": path, "head": blocks, "held": "", "content": content.digest(data)})
        disk.write_state(journal.file("summary.json"), {"before": before, "after": after})
        write.put(ws.history, path, data, stamp)


def _hash_files(progress: Progress, project: str, since: int) -> None:
    """As this session left them: with its formatter's changes, and without anyone's later ones."""
    place, until = ProjectDir.at(project, progress["root"], _HASHING), progress["digest"]["updated"]
    for name, known in progress["hashes"].items():
        if not (progress["root"] and paths.in_checkout(name)):
            continue
        try:
            modified = os.stat(os.path.join(place.root, name)).st_mtime_ns // 1000
        except OSError:
            if dates.now() < until + _SLACK:  # the session removed it itself
                progress["hashes"][name] = None
            continue
        if modified > until + _SLACK:  # the session was cut off, and is folded only now
            progress["hashes"][name] = known or _OVERWRITTEN
        elif not known or modified >= since:
            progress["hashes"][name] = place.hash(name)


def _note(ws: Workspace, path: str) -> Change | None:
    """The session's note, wherever it has been moved to."""
    ws.mirror.notice(path)
    head = ws.history.head(path)
    while head and "moved_to" in head.meta:
        head = ws.history.head(head.meta["moved_to"])
    return head if head and head.content else None


def new_path(author: Author, digest: Digest) -> str:
    """No words of the session go into the name: titles change, and a name can be seen anywhere."""
    started = dates.local(digest["started"], "%Y-%m-%d-%H%M")
    return f"{paths.project_folder(author.project)}/sessions/{started}{ending(author.session)}"


def ending(session: str) -> str:
    return f"-{content.digest(session.encode())[:6]}.md"


def head(author: Author, progress: Progress) -> list[str]:
    """In blocks, each replaced only while it still stands as it was written."""

    def line(key: str, value: object) -> str:
        return f"{key}: {record.quoted(value)}\n"

    digest = progress["digest"]
    title = digests.title(digest)
    return [
        "---\ntype: session\n",
        line("title", title),
        f"date: {dates.local(digest['updated'])}\n",
        line("session", author.session),
        line("host", author.host),
        line("branch", digest["branch"]),
        line("commit", digest.get("commit")),
        line("files", digest["files"]),
        line("hashes", {name: found for name, found in progress["hashes"].items() if found}),
        "---\n",
        f"\n# {title}\n",
        f"\n## {STATE_HEADING}\n\n" + "".join(f"- {item}\n" for item in _state(digest, title)),
    ]


def _state(digest: Digest, title: str) -> list[str]:
    items = []
    main = digest["main"]
    if main["asked"].rstrip(".:") not in ("", title):
        items.append(f"Asked: {clip(main['asked'], 240)}")
    if main["reply"]:
        items.append(f"Outcome: {main['reply']}")
    if then := digests.afterword(digest):
        if then["asked"] not in ("", main["asked"]):
            items.append(f"Then asked: {clip(then['asked'], 200)}")
        if then["reply"]:
            items.append(f"Then: {clip(then['reply'], 300)}")
    if digest["is_open"]:
        items.append("Unfinished: the last turn has no reply. It was cut off, or is still running.")
    for event in digest["failing"][-3:]:
        items.append(f"Left failing: {code(clip(event['text'], 120))}{failure(event)}")
    if files := digest["files"]:
        more = f" and {len(files) - 8} more" if len(files) > 8 else ""
        items.append(f"Changed: {', '.join(map(code, files[-8:]))}{more}")
    if digest["commits"]:
        items.append(f"Committed: {'; '.join(digest['commits'][-3:])}")
    return items or ["Only commands were run, and none was left failing."]
