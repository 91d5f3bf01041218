"""Looking at the disk when a turn ends, for what the events cannot say about the files."""

from __future__ import annotations

import os
import posixpath
from contextlib import suppress
from itertools import pairwise

from sayou_core.capture import commands, events
from sayou_core.capture.events import Event
from sayou_core.capture.locator import position_at
from sayou_core.sessions.notes import changes
from sayou_core.sessions.notes.digest import Digest, File
from sayou_core.system import git, git_queries
from sayou_core.text import dates, paths
from sayou_core.text.redact import scrub
from sayou_core.workspace.project_dir import ProjectDir

_HASHING_SECONDS = 0.4
_MAX_BYTES = 4 * 1024 * 1024  # a larger file is taken to have changed
_MAX_SHELL_FILES = 50
_SLACK = 2_000_000  # microseconds in which a formatter may still write after the last event
_CLOCK_TICK = 10_000  # microseconds by which a file's timestamp can lag the clock
_OVERWRITTEN = "0" * 12  # a hash that no file has


def examine(digest: Digest, batch: list[Event], root: str) -> None:
    """Bring `digest["files"]` up to date after the events in `batch`. `root` is the session's."""
    for project, folder in ({digest["project"]: root} | digest["roots"]).items():
        if folder and digest["turns"]:
            _add_shell_changes(digest, batch, project, folder)
            _drop_abandoned_commits(digest, batch, folder)
    files = [f for f in digest["files"].values() if f["root"] and paths.in_checkout(f["path"])]
    for folder in {file["root"] for file in files if os.path.isdir(file["root"])}:
        its_files = [file for file in files if file["root"] == folder]
        _find_starts(folder, its_files)
        project_dir = ProjectDir.at(digest["project"], folder, _HASHING_SECONDS)
        branch = position_at(folder).branch
        for file in its_files:
            _look_at(file, project_dir, branch, batch[0].time, digest["updated"])


def _add_shell_changes(digest: Digest, batch: list[Event], project: str, root: str) -> None:
    """Record as edits the files that git sees as changed and that were written during a command."""
    spans = [
        (before.time, event.time, event.text)
        for before, event in pairwise(batch)
        # Bringing back a stash writes the user's own changes again.
        if isinstance(event, events.Command) and not commands.unstashes(event.text)
    ]
    if not spans or not (checkout := git.at(root)) or not (commit := checkout.commit()):
        return
    own = [each.sha for each in batch if isinstance(each, events.Commit)]
    if project == digest["project"]:
        prompts = (each for each in batch if isinstance(each, events.Prompt))
        commit = next((each.commit for each in prompts if each.commit), commit)
    names = dict.fromkeys([*git_queries.uncommitted(root), *git_queries.committed_in(root, own)])
    added, moved = 0, _moved_with_folders(digest, [text for _, _, text in spans])
    for name in names:
        if changes.key_of(project, name) in digest["files"] or name.endswith("/"):
            continue
        changed_at = _changed_at(os.path.join(root, name))
        ran = [text for start, end, text in spans if start - _CLOCK_TICK < changed_at <= end]
        if not os.path.lexists(os.path.join(root, name)):
            # A deletion is dated by its folder's timestamp, which a test's cache files also change.
            # Tests and linters delete no source, so they do not count.
            ran = [text for text in ran if commands.is_work(text, failed="")]
        if (ran or name in moved) and scrub(name) == name and added < _MAX_SHELL_FILES:
            edit = events.Edit(changed_at, name, root, project, commit, was_on_disk=True)
            changes.edited(digest, edit)
            added += 1


def _drop_abandoned_commits(digest: Digest, batch: list[Event], root: str) -> None:
    ran = " ".join(each.text for each in batch if isinstance(each, events.Command))
    if digest["commits"] and ("--amend" in ran or "git reset" in ran):
        gone = git_queries.abandoned(root, [commit["sha"] for commit in digest["commits"]])
        digest["commits"] = [commit for commit in digest["commits"] if commit["sha"] not in gone]


def _moved_with_folders(digest: Digest, ran: list[str]) -> set[str]:
    """The new paths of the session's files in folders that the commands in `ran` moved.

    Moving a folder does not change its files' timestamps, so those cannot reveal the move.
    """
    return {
        posixpath.normpath(posixpath.join(target, file["path"].removeprefix(folder)))
        for command in ran
        for source, target in commands.moved_paths(command).items()
        for file in digest["files"].values()
        if file["path"].startswith(folder := f"{posixpath.normpath(source)}/")
    }


def _changed_at(path: str) -> int:
    """When the file was last written or moved. For a deleted file, when its folder last changed."""
    while not os.path.lexists(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    with suppress(OSError):
        status = os.lstat(path)
        return max(status.st_mtime_ns, status.st_ctime_ns) // 1000
    return 0


def _find_starts(root: str, files: list[File]) -> None:
    """Fill in each unknown starting checksum from the commit that was checked out at the time."""
    unknown = [file for file in files if file["start"] == changes.UNKNOWN and file["commit"]]
    versions = [(file["commit"], file["path"]) for file in unknown]
    contents = git_queries.contents_at(root, versions) if unknown else None
    for file, content in zip(unknown, contents or (), strict=False):
        start = events.NO_FILE if content is None else git.checksum(content)
        file["now"] = start if file["now"] == file["start"] else file["now"]
        file["start"] = start


def _look_at(file: File, project_dir: ProjectDir, branch: str, since: int, until: int) -> None:
    """Record the file as this session left it, with a formatter's changes but no later ones."""
    path = os.path.join(file["root"], file["path"])
    try:
        status = os.stat(path)
    except OSError:
        if file["was_on_disk"] and dates.now() < until + _SLACK and file["branch"] in ("", branch):
            file.update({"now": events.NO_FILE, "hash": "", "modified": 0})
        return
    modified = status.st_mtime_ns // 1000
    if modified > until + _SLACK:  # the session was cut off, and is summarised only now
        file["hash"] = file["hash"] or _OVERWRITTEN
        return
    if modified == file["modified"] and modified < since - _CLOCK_TICK:
        file["branch"] = branch  # a new branch was made with the file as it is
        return
    now = _checksum(path, status) or f"modified at {modified}"
    is_earlier = now in (file["start"], *(mark for _, mark in file["states"][:-1]))
    if is_earlier and file["branch"] not in ("", branch):
        return  # the work is not undone: it is on a branch that is no longer checked out
    if not file["hash"] or modified >= since - _CLOCK_TICK:
        file["hash"] = project_dir.hash(file["path"]) or ""
    file.update({"now": now, "modified": modified, "was_on_disk": True, "branch": branch})


def _checksum(path: str, status: os.stat_result) -> str | None:
    if os.path.isfile(path) and status.st_size <= _MAX_BYTES:
        with suppress(OSError), open(path, "rb") as file:
            return git.checksum(file.read())
    return None
