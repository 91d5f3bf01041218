"""Folding a session's journal into its note.

The note is a short head, rewritten each turn, and a log that only grows. So a turn costs what it
added, and whatever a person changed in the note by hand stays as they left it.
"""

from __future__ import annotations

import json
from copy import deepcopy
from typing import Any, TypedDict

from sayou_core.sessions import digest as digests
from sayou_core.sessions import journal as journals
from sayou_core.sessions.digest import Digest
from sayou_core.sessions.journal import Journal
from sayou_core.sessions.log import STATE_HEADING, code, failure
from sayou_core.store import content
from sayou_core.store.change import FILE, Change
from sayou_core.system import disk
from sayou_core.text import dates, paths
from sayou_core.text.decode import decode
from sayou_core.text.tokens import clip
from sayou_core.workspace import writing
from sayou_core.workspace.core import Workspace, operation

SOURCE = "session"
_MAX_HELD = 20_000


class Progress(TypedDict):
    digest: Digest
    batch: str  # hash of the last batch of events in it
    path: str | None
    head: list[str]  # the blocks of the note's head, as last written
    held: str  # log that waits for the session to become worth a note
    content: str | None  # hash of the note as last written


@operation
def fold(ws: Workspace, journal: Journal, patience: float = 1) -> None:
    """Bring the note up to date. Each event lands exactly once, wherever a crash falls."""
    with disk.locked(journal.file("summary.lock"), patience):
        for batch in journal.batches():
            before = progress(ws, journal)
            events = list(journals.parse(batch))
            if events and not (before and before["batch"] == content.digest(batch)):
                _fold_batch(ws, journal, before, events, content.digest(batch))


@operation
def progress(ws: Workspace, journal: Journal) -> Progress | None:
    """Progress is saved ahead of the note, so it counts only if the history has that note."""
    saved = disk.read_state(journal.file("summary.json"))
    newer: Progress | None = saved.get("after")
    if newer and newer["content"]:
        query = "SELECT 1 FROM changes WHERE kind = ? AND key = ? AND content = ?"
        if not ws.history.db.execute(query, (FILE, newer["path"], newer["content"])).fetchone():
            return saved.get("before")
    return newer


def _fold_batch(
    ws: Workspace,
    journal: Journal,
    before: Progress | None,
    events: list[dict[str, Any]],
    batch: str,
) -> None:
    note = _note(ws, before["path"]) if before and before["path"] else None
    if before and (note or not before["path"]):
        after = deepcopy(before)
    else:
        # New, or its note was deleted: what the user removed must not come back.
        fresh = digests.empty(events[0]["time"])
        after = Progress(digest=fresh, batch="", path=None, head=[], held="", content=None)
    digest = after["digest"]
    log = after["held"] + digests.absorb(digest, events)
    after["batch"] = batch
    if not digest["has_substance"]:
        after["held"] = log if len(log) < _MAX_HELD else ""
        disk.write_state(journal.file("summary.json"), {"after": after})
        return

    path = note.key if note else _new_path(journal, digest)
    head = _head(journal, digest)
    with ws.writing(path):
        if note := ws.history.current(path):
            text = decode(ws.history.read(note)).replace("\r\n", "\n")
            for old, new in zip(after["head"], head, strict=False):
                text = text.replace(old, new, 1)
        else:
            text = "".join(head)
        data = (text + log).encode()
        after.update({"path": path, "head": head, "held": "", "content": content.digest(data)})
        disk.write_state(journal.file("summary.json"), {"before": before, "after": after})
        writing.put(ws.history, path, data, ws.stamp(SOURCE, digest["updated"]))


def _note(ws: Workspace, path: str) -> Change | None:
    """The session's note, wherever it has been moved to."""
    ws.mirror.notice(path)
    head = ws.history.head(path)
    while head and "moved_to" in head.meta:
        head = ws.history.head(head.meta["moved_to"])
    return head if head and head.content else None


def _new_path(journal: Journal, digest: Digest) -> str:
    """No words of the session go into the name: titles change, and a name can be seen anywhere."""
    folder = paths.project_folder(journal.about().get("project", "unknown"))
    started = dates.local(digest["started"], "%Y-%m-%d-%H%M")
    return f"{folder}/sessions/{started}-{content.digest(journal.id.encode())[:6]}.md"


def _head(journal: Journal, digest: Digest) -> list[str]:
    """In blocks, each replaced only while it still stands as it was written."""

    def line(key: str, value: object) -> str:
        return f"{key}: {json.dumps(value, ensure_ascii=False)}\n"

    title = digests.title(digest)
    return [
        "---\ntype: session\n",
        line("title", title),
        f"date: {dates.local(digest['updated'])}\n",
        line("session", journal.id),
        line("branch", digest["branch"]),
        line("files", digest["files"]),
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
