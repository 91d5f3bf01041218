"""How far a session's note has come. It is saved beside the journal after each turn."""

from __future__ import annotations

from typing import Any, TypedDict, cast

from sayou_core.capture import events, journal
from sayou_core.capture.journal import Journal
from sayou_core.capture.transcript import Cursor, new_cursor
from sayou_core.sessions.notes import changes, digest, fixes, title
from sayou_core.sessions.notes.digest import Commit, Digest, Failure
from sayou_core.store.change import FILE
from sayou_core.store.history import History
from sayou_core.system import disk
from sayou_core.text import sentences

_FORMAT = 2


class Progress(TypedDict):
    format: int
    digest: Digest
    mending: fixes.Mending
    cursor: Cursor  # how far the transcript has been read
    batch: str  # the hash of the last batch of events that was summarised
    path: str | None
    project: str  # the project that `path` was chosen for
    head: list[str]  # the blocks of the note's head, as last written
    held: str  # log text that is held back until the session is worth a note
    content: str | None  # the hash of the note as last written


def fresh(started: int, project: str) -> Progress:
    return Progress(
        format=_FORMAT, digest=digest.empty(started, project), mending=fixes.empty(),
        cursor=new_cursor(), batch="", path=None, project=project, head=[], held="", content=None,
    )  # fmt: skip


def load(history: History, session: Journal) -> Progress | None:
    """Load the saved progress, or the one before it if a crash kept its note from being stored."""
    saved = disk.read_state(session.file(journal.PROGRESS)) or disk.read_state(session.imported)
    found = saved.get("after")
    if found and found["content"]:
        query = "SELECT 1 FROM changes WHERE kind = ? AND key = ? AND content = ?"
        if not history.db.execute(query, (FILE, found["path"], found["content"])).fetchone():
            found = saved.get("before")
    if found and "format" not in found:
        return _from_format_1(found, session.about().get("project", "unknown"))
    return cast("Progress | None", found)


def save(session: Journal, after: Progress, before: Progress | None = None) -> None:
    disk.write_state(session.file(journal.PROGRESS), {"before": before, "after": after})


def _from_format_1(old: dict[str, Any], project: str) -> Progress:
    """Convert the progress that release 0.3.0 saved, which has three turns and a list of files."""
    was = old["digest"]
    progress = fresh(was["started"], project)
    progress.update({"mending": old["mending"], "batch": old["batch"], "path": old["path"]})
    progress.update({"head": old["head"], "held": old["held"], "content": old["content"]})
    now = progress["digest"]
    now.update({"updated": was["updated"], "count": was["turns"], "is_open": was["is_open"]})
    now.update({"branch": was["branch"] or "", "commit": was.get("commit") or ""})
    now.update({"has_substance": was["has_substance"], "is_attended": True})
    now["speaker"] = events.OUR_SKILL if was["is_aside"] else events.USER
    kept = {each["asked"]: each for each in (was["opening"], was["main"], was["latest"])}
    for number, each in enumerate(kept.values(), was["turns"] - len(kept) + 1):
        turn = digest.new_turn(max(number, 0))
        turn.update({"asked": each["asked"], "reply": each["reply"], "short_reply": each["reply"]})
        turn.update(
            {"size": len(each["asked"] + each["reply"]), "steps": int(each["ran_commands"])}
        )
        turn["titles"] = dict.fromkeys(sentences.split(each["asked"])[:1], title.REQUEST)
        now["turns"].append(turn)
    for path in was["files"]:
        known_hash = old["hashes"].get(path) or ""
        changes.edited(now, events.Edit(was["updated"], path, old["root"], hash=known_hash))
    for commit in was["commits"]:
        sha, _, subject = commit.partition(" ")
        now["commits"].append(Commit(sha=sha, subject=subject, branch="", project=project))
    now["failures"] = [
        Failure(
            text=each["text"],
            code=each.get("code", 0),
            error=each.get("error", ""),
            turn=was["turns"],
            is_followed_by_work=False,
        )
        for each in was["failing"]
    ]
    return progress
