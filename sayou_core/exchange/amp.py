"""Exporting records as a repository of talewell's AMP, and importing one."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial
from typing import IO, Any

from sayou_core.errors import AlreadyExistsError, InvalidInputError, SayouError
from sayou_core.exchange import amp_format, batch
from sayou_core.exchange.amp_format import Fields
from sayou_core.exchange.batch import Report
from sayou_core.search.index import Progress
from sayou_core.store.change import ANNOTATES, FILE, Change
from sayou_core.store.folder import Folder
from sayou_core.store.history import History
from sayou_core.system import disk, projects
from sayou_core.text import dates, paths, tokens
from sayou_core.text.decode import decode_stored, guess_encoding
from sayou_core.workspace import lookup, records, write
from sayou_core.workspace.core import Workspace, operation

SOURCE = "amp"
_SCHEMA = {"schema": "talewell", "version": 1}
_POLICY = {"promotableOrigins": ["owner", "agent"], "requireProvenance": True}
_REF = "refs/sayou/export"
_INDEX_FILE = "memory/index.json"


@operation
def export_repository(
    ws: Workspace, directory: str, *, dry_run: bool = False, progress: Progress | None = None
) -> Report:
    """Export the records as a git repository.

    The same history always gives the same commits, so exporting again only adds new ones.
    """
    root, report = batch.outside(ws, directory), Report(dry_run)
    is_new = not os.path.lexists(root) or (os.path.isdir(root) and not os.listdir(root))
    if not (is_new or os.path.isdir(os.path.join(root, ".git", "sayou"))):
        raise AlreadyExistsError(f"{directory} is not an earlier export. Name an empty folder.")
    created = disk.read_state(os.path.join(root, "amp.json")).get("createdAt")
    created = created or dates.iso(dates.now())[:23] + "Z"
    had = 0 if is_new else int(_git(root, "rev-list", "--count", "--ignore-missing", "HEAD"))
    current: dict[str, Fields] = {}
    with tempfile.TemporaryFile() as stream:
        manifest = json.dumps({**_SCHEMA, "createdAt": created, "policy": _POLICY}, indent=2)
        start = [_modified("amp.json", f"{manifest}\n")]
        stream.write(_commit("sayou", dates.parse_moment(created), "Start the memory", start))
        for number, commit in enumerate(_commits(ws, current, report, progress), 1):
            stream.write(commit)
            report.count(number >= had)
        if not dry_run:
            stream.seek(0)
            _apply(root, stream)
            disk.write(os.path.join(root, _INDEX_FILE), _index_json(current.values()))
    if others := len(ws.history.all_current()) - len(current):
        report.warn(directory, f"notes that are not records are left out: {others:,}")
    return report


def _commits(
    ws: Workspace, current: dict[str, Fields], report: Report, progress: Progress | None
) -> Iterator[bytes]:
    """Yield a commit for each version or deletion of a record.

    `current` is kept up to date with the fields of each existing record, by its note's path.
    """
    query = "SELECT * FROM changes WHERE kind = ? ORDER BY seq"
    holders: dict[str, str] = {}  # for each record id, the path of the note that has it
    last = ws.history.last_seq()
    for change in map(Change.from_row, ws.history.db.execute(query, (FILE,))):
        if progress:
            progress(change.seq, last)
        if ANNOTATES in change.meta or "moved_to" in change.meta or paths.is_session(change.key):
            continue
        source = change.meta.get("moved_from", change.key)
        old, new = current.pop(source, None), None
        if old:
            del holders[old["id"]]
        with report.attempt(change.key):
            if change.content and (text := lookup.text(ws, change)) and "origin" in text[:5000]:
                project, day = paths.project_of(change.key), dates.iso(change.time)[:10]
                new = amp_format.from_note(text, project, day)
        if new and holders.setdefault(new["id"], change.key) != change.key:
            report.warn(change.key, f"it is left out, as {holders[new['id']]} has the same id")
            new = None
        if new:
            current[change.key] = new
        if (subject := new or old) and new != old:
            steps = [f"D {amp_format.name_of(old)}\n".encode()] if old else []
            steps += [_modified(amp_format.name_of(new), amp_format.render(new))] if new else []
            verb = "Forget" if not new else "Update" if old else "Remember"
            message = f"{verb} {subject['id']}: {tokens.one_line(subject['text'], 50)}"
            yield _commit(change.author, change.time, message, steps)


def _commit(author: str, time: int, message: str, steps: list[bytes]) -> bytes:
    """One commit, in the input format of `git fast-import`."""
    name = "".join(c for c in author if c.isprintable() and c not in "<>")
    start = f"commit {_REF}\ncommitter {name} <> {max(time, 0) // 1_000_000} +0000\n"
    return b"".join([start.encode(), _data(message.replace("\0", "") + "\n"), *steps])


def _modified(name: str, text: str) -> bytes:
    return f"M 100644 inline {name}\n".encode() + _data(text)


def _data(text: str) -> bytes:
    return b"data %d\n%b\n" % (len(text.encode()), text.encode())


def _apply(root: str, stream: IO[bytes]) -> None:
    disk.make_private_folder(root)
    if not os.path.isdir(os.path.join(root, ".git")):
        _git(root, "init", "-q", "-b", "main")
        os.mkdir(os.path.join(root, ".git", "sayou"))  # lets a later export recognise it
        disk.write(os.path.join(root, ".git", "info", "exclude"), f"/{_INDEX_FILE}\n".encode())
    _git(root, "update-ref", "-d", _REF)
    _git(root, "fast-import", "--quiet", stdin=stream)
    try:
        _git(root, "merge", "-q", "--ff-only", _REF)
    except SayouError:
        raise AlreadyExistsError(
            f"{root} has been changed, or a purge has altered the history here. "
            "Its files are untouched. Export to an empty folder."
        ) from None
    finally:
        _git(root, "update-ref", "-d", _REF)


def _git(root: str, *arguments: str, stdin: IO[bytes] | None = None) -> str:
    # Inside a git hook, GIT_DIR would point all of this at the user's own repository.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    command = ["git", "-c", "core.autocrlf=false", "-c", f"core.hooksPath={os.devnull}", *arguments]
    try:
        done = subprocess.run(
            command,
            cwd=root,
            env=env,
            stdin=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except FileNotFoundError:
        raise SayouError("An AMP export is a git repository. Install git.") from None
    if done.returncode:
        raise SayouError(f"git {arguments[0]} failed in {root}: {done.stderr.strip()}")
    return done.stdout


def _index_json(everything: Collection[Fields]) -> bytes:
    replaced = {str(fields.get("supersedes")) for fields in everything}
    entries = [
        {key: fields.get(key) for key in ("id", "kind", "text", "importance", "observedAt")}
        | {"aliases": fields.get("aliases", []), "file": amp_format.name_of(fields)}
        for fields in everything
        if fields["id"] not in replaced
    ]
    counts = {"total": len(entries), "byKind": Counter(entry["kind"] for entry in entries)}
    return json.dumps({"counts": counts, "entries": entries}, indent=2).encode() + b"\n"


def import_repository(
    ws: Workspace, directory: str, *, dry_run: bool = False, progress: Progress | None = None
) -> Report:
    root, report = os.path.expanduser(directory), Report(dry_run)
    manifest = disk.read_state(os.path.join(root, "amp.json"))
    if manifest.get("schema") != _SCHEMA["schema"]:
        raise InvalidInputError(
            f"{directory} has no amp.json of talewell's. Name an AMP repository."
        )
    if manifest.get("version") != _SCHEMA["version"]:
        raise InvalidInputError(f"{directory} is not of AMP version 1. Look for a newer sayou.")
    folder, registry = Folder(os.path.join(root, "memory")), projects.Registry(ws.settings.home)
    known, taken = _paths_by_id(ws), dict[str, str]()

    def bring(name: str, history: History) -> bool:
        found = batch.read(folder, name)
        encoding = guess_encoding(found.data)
        fields = amp_format.parse(decode_stored(found.data, encoding), name)
        warnings: dict[str, None] = {}
        if taken.setdefault(fields["id"], name) != name:
            raise AlreadyExistsError(f"{taken[fields['id']]} has the same id. Change one of them.")
        project = registry.named(str(fields["project"])) if "project" in fields else None
        path = known.get(fields["id"]) or records.path_of(fields["id"], project)
        head = history.head(path)
        if head and head.content:
            text = decode_stored(history.read(head), history.encoding(head))
            day = dates.iso(head.time)[:10]
            if amp_format.from_note(text, paths.project_of(path), day) == fields:
                return False
        for key in ("text", "body", "source", "aliases", "tags", "triggers"):
            fields[key] = _masked(fields.get(key, ""), warnings)
        data = amp_format.to_note(fields, project).encode()
        if head and not batch.is_news(history, head, data, SOURCE, report):
            return False
        write.inspect(path, data)
        moment = dates.now() if head else min(_observed(fields) or found.modified, dates.now())
        write.put(history, path, data, ws.stamp(SOURCE, moment))
        report.warn_of_encoding(f"memory/{name}", found.data, encoding)
        for warning in warnings:
            report.warn(path, warning)
        return True

    walk = folder.walk() if os.path.isdir(folder.root) else ()
    names = sorted(name for name, _ in walk if name.endswith(".md"))
    batch.run(ws, [(f"memory/{name}", partial(bring, name)) for name in names], report, progress)
    return report


@operation
def _paths_by_id(ws: Workspace) -> dict[str, str]:
    with ws.searching() as index:
        query = "SELECT ident, path FROM notes WHERE ident NOT NULL AND origin NOT NULL"
        return dict(index.db.execute(query).fetchall())


def _masked(value: Any, warnings: dict[str, None]) -> Any:
    if isinstance(value, list):
        return [_masked(member, warnings) for member in value]
    return records.masked("A field", value, warnings) if isinstance(value, str) else value


def _observed(fields: Fields) -> int | None:
    try:
        return max(
            dates.parse_moment(fields.get("updatedAt") or fields["observedAt"], end_of_day=False), 1
        )
    except InvalidInputError:
        return None
