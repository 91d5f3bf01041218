"""Importing past Claude Code sessions, as the notes that live capture would have made."""

from __future__ import annotations

import os
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from sayou_core.capture.journal import Journal
from sayou_core.errors import InvalidInputError
from sayou_core.exchange import batch
from sayou_core.exchange.batch import Marks, Report
from sayou_core.exchange.transcript import MAX_LINE_BYTES, Transcript
from sayou_core.search.index import Progress
from sayou_core.sessions import import_offer
from sayou_core.sessions.notes import fixes, pending, summary
from sayou_core.sessions.notes.fixes import Author, Fix
from sayou_core.store.change import FILE, IMPORT, Change
from sayou_core.store.content import digest
from sayou_core.store.history import History
from sayou_core.system import claude, disk, projects
from sayou_core.text import dates, paths
from sayou_core.workspace import write
from sayou_core.workspace.core import Workspace, operation

if TYPE_CHECKING:
    from sayou_core.capture.journal import Event

SOURCE = "transcript"
_LOG_END = 500_000  # characters that are kept at each end of a very long session's log
_STEPS = 1000  # taken in at once
_BATCH_BYTES = 2_000_000


class _Session(NamedTuple):
    author: Author
    progress: summary.Progress
    data: bytes
    fixes: list[Fix]


def import_transcripts(
    ws: Workspace,
    directory: str | None = None,
    *,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Report:
    files, report = _files(directory or claude.transcripts_folder()), Report(dry_run)
    total, done = sum(map(os.path.getsize, files)), 0

    def advanced(size: int) -> None:
        nonlocal done
        done += size
        if progress:
            progress(min(done, total), total)

    importer, told = _Importer(ws, report), set[int]()
    for path in sorted(files, key=importer.order):
        with report.attempt(path):
            importer.read(Transcript(path, told, advanced))
        importer.flush(_BATCH_BYTES)
    importer.flush(0)
    if not dry_run:
        import_offer.stop_offering(ws.settings.home)
    return report


def _files(directory: str) -> list[str]:
    root = os.path.expanduser(directory)
    if os.path.isfile(root):
        return [root]
    if not os.path.isdir(root):
        raise InvalidInputError(f"{directory} is not a folder. Name the one with the transcripts.")
    found = [
        path
        for folder, _, names in os.walk(root)
        for name in sorted(names)
        if name.endswith(".jsonl") and os.path.basename(folder) != "subagents"
        if os.path.isfile(path := os.path.join(folder, name))
    ]
    if not found:
        raise InvalidInputError(
            f"{directory} has no transcripts (*.jsonl). Claude Code's are in ~/.claude/projects."
        )
    return found


class _Importer:
    def __init__(self, ws: Workspace, report: Report) -> None:
        self._ws = ws
        self._report = report
        self._registry = projects.Registry(ws.settings.home)
        self._marks = Marks()
        self._notes = _first_versions(ws)
        self._taken: set[str] = set()
        self._waiting: list[_Session] = []

    def order(self, path: str) -> tuple[int, float]:
        """A turn that two transcripts have goes to the first, so a repeat keeps the order.

        A captured session comes last: its note lacks the turns that it was forked with.
        """
        notes = self._notes.get(summary.ending(os.path.basename(path).removesuffix(".jsonl")))
        if not notes:
            return 1, os.path.getmtime(path)
        return (0 if notes[0].source == SOURCE else 2), notes[0].seq

    def read(self, transcript: Transcript) -> None:
        progress, log, found = _digested(transcript.events())
        if count := transcript.unread_lines:
            limit = f"{MAX_LINE_BYTES // 2**20} MiB"
            self._report.warn(
                transcript.path, f"lines left out, as broken or over {limit}: {count}"
            )
        if not (progress and progress["digest"]["has_substance"]):
            return
        name = transcript.session or os.path.basename(transcript.path).removesuffix(".jsonl")
        journal = Journal(self._ws.settings.home, name)
        # The hooks know a session's project even after its worktree has been removed.
        project = journal.about().get("project") or self._registry.project_of(
            transcript.folder,
            remember=not self._report.dry_run and os.path.isdir(transcript.folder),
        )
        is_captured = journal.has_events() or os.path.exists(journal.file("summary.lock"))
        if self._registry.is_paused(project, transcript.folder):
            self._report.warn(transcript.path, f"it was left out, because {project} is paused")
        elif is_captured or journal.id in self._taken:
            self._report.count(False)
        else:
            self._taken.add(journal.id)
            author = Author(project, journal.id, "claude")
            progress["head"] = summary.head(author, progress)
            data = "".join([*progress["head"], log]).encode("utf-8", "replace")
            self._waiting.append(_Session(author, progress, data, found))

    def flush(self, least_bytes: int) -> None:
        """Reading is done outside the store's lock, so that sessions in progress never wait."""
        if not self._waiting or sum(len(each.data) for each in self._waiting) < least_bytes:
            return
        items = [(each.author.session, partial(self._bring, each)) for each in self._waiting]
        batch.run(self._ws, items, self._report, None)
        for author, progress, _, _ in self._waiting if not self._report.dry_run else ():
            idle = (dates.now() - progress["digest"]["updated"]) / dates.DAY
            if progress["path"] and idle < pending.KEEP_DAYS:
                saved = Journal(self._ws.settings.home, author.session).imported
                disk.write_state(saved, {"after": progress})
        self._waiting = []

    def _bring(self, session: _Session, history: History) -> bool:
        author, progress, data, found = session
        mark, note = f"{SOURCE}:{author.session}", self._note(history, author.session)
        if self._marks.is_purged(history, mark):
            return False
        # It is replaced only if the session went on and nothing but an import has touched it.
        if note and (note.source != SOURCE or note.content == digest(data)):
            return False
        if note and history.content.get(history.content_key(note)).count(b"\n") > data.count(b"\n"):
            return False  # an older copy of the transcript
        path = note.key if note else summary.new_path(author, progress["digest"])
        if not note:
            write.check_free(history, path)
        stamp = self._ws.stamp(SOURCE, progress["digest"]["updated"])
        history.put(path, data, stamp, {IMPORT: mark})
        for fix in found:
            fixes.save(
                history, author, fix, progress["hashes"], None, stamp._replace(time=fix["time"])
            )
        progress.update({"path": path, "content": digest(data)})
        return True

    def _note(self, history: History, session: str) -> Change | None:
        """The head of the session's note, even if that has been deleted or moved."""
        line = f'session: "{session}"'.encode()
        for first in self._notes.get(summary.ending(session), ()):
            if first.content and line in history.read(first):
                return history.head(first.key)
        return None


@operation
def _first_versions(ws: Workspace) -> dict[str, list[Change]]:
    """Of each note that a session has had, by the ending that its id gives the path."""
    found = defaultdict(list)
    firsts = "SELECT min(seq) FROM changes WHERE kind = ? GROUP BY key"
    for change in ws.history.select(f"SELECT * FROM changes WHERE seq IN ({firsts})", FILE):
        if paths.is_session(change.key):
            found[change.key[change.key.rfind("-") :]].append(change)
    return dict(found)


def _digested(events: Iterator[Event]) -> tuple[summary.Progress | None, str, list[Fix]]:
    progress, found = None, dict[int, Fix]()
    start: list[str] = []
    end: deque[str] = deque()
    start_size = end_size = 0
    gap = ""
    for turn in _turns(events):
        progress = progress or summary.fresh(turn[0]["time"])
        log, mended = summary.advance(progress, turn)
        found |= {id(fix): fix for fix in mended}
        if start_size < _LOG_END:
            start.append(log)
            start_size += len(log)
            continue
        end.append(log)
        end_size += len(log)
        while end_size > _LOG_END and len(end) > 1:
            end_size -= len(end.popleft())
            gap = "\nThe turns between these are left out, as the session is very long.\n"
    return progress, "".join([*start, gap, *end]), list(found.values())


def _turns(events: Iterator[Event]) -> Iterator[list[Event]]:
    """In the batches that the hooks would have folded them in."""
    while True:
        turn = []
        for event in islice(events, _STEPS):
            turn.append(event)
            if event["kind"] in ("reply", "compaction"):
                break
        if not turn:
            return
        yield turn
