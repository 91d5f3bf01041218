"""Records: one fact to a note, with where it came from."""

from __future__ import annotations

import os
from base64 import b32encode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

from sayou_core.errors import ConflictError, InvalidInputError
from sayou_core.search import catalog
from sayou_core.search.catalog import IndexedNote, Scope
from sayou_core.system import projects
from sayou_core.text import dates, frontmatter, paths, record, tokens
from sayou_core.text.redact import MASK, scrub
from sayou_core.workspace import anchors, arguments, lookup, search, write
from sayou_core.workspace import projects as project_folders
from sayou_core.workspace.core import Workspace, operation
from sayou_core.workspace.project_dir import ProjectDir
from sayou_core.workspace.record_results import (
    IndexEntry,
    IndexResult,
    Provenance,
    RememberResult,
    SimilarNote,
)

FOLDER = "records"
MAX_CHARS = 20_000
MASKED = f"what looked like a secret was saved as {MASK}"
_PRIVATE = "what was inside <private> tags was left out"
_INHERITED = ("aliases", "tags", "importance", "entity_type", "triggers")

Texts = Sequence[str] | str | None


class Caller(NamedTuple):
    """Who is speaking, and from where."""

    place: ProjectDir
    origin: str  # unless the caller names one
    host: str
    session: str | None = None


@operation
def remember(
    ws: Workspace,
    text: str,
    caller: Caller,
    *,
    kind: str | None = None,
    aliases: Texts = None,
    tags: Texts = None,
    importance: int | None = None,
    files: Texts = None,
    shared: bool = False,
    project: str | None = None,
    origin: str | None = None,
    source: str | None = None,
    valid_to: str | date | None = None,
    supersedes: str | None = None,
) -> RememberResult:
    """Save a record. One that `supersedes` a note takes its scope, and what is not given anew."""
    origin = record.checked_origin(caller.origin if origin is None else origin)
    place, warnings = caller.place, dict[str, None]()
    old = lookup.note(ws, supersedes, place.project) if supersedes is not None else None
    before = old.frontmatter if old else {}
    kind = record.checked_kind(kind or (old.kind if old else None) or "fact")
    text = _checked_text(text, warnings)
    home = _home(ws, place, old, shared, project)
    fields: dict[str, Any] = {
        "id": f"{record.PREFIXES[kind]}-{b32encode(os.urandom(10)).decode()[:10].lower()}",
        "kind": kind,
        "origin": origin,
        "created": dates.local(dates.now()),
        **{key: before[key] for key in _INHERITED if key in before},
    }
    given = {
        "project": before.get("project") if old and old.project == home else None,
        "aliases": _labels("aliases", aliases, warnings),
        "tags": _labels("tags", tags, warnings),
        "importance": None if importance is None else _importance(importance),
        "valid_to": None if valid_to is None else _moment(valid_to),
        "supersedes": old and (old.ident if old.kind else old.path),
        "source": source and tokens.one_line(masked("source", source, warnings), 500),
        "session": caller.session,
        "host": caller.host,
        "commit": place.commit(),
        **_anchors(place, files, old, home),
    }
    fields |= {key: value for key, value in given.items() if record.has_value(value)}
    path, data = path_of(fields["id"], home), record.compose(fields, text).encode()
    if old and old.path.startswith(f"{paths.PREFERENCES}/") and home is None:
        path = f"{paths.PREFERENCES}/{fields['id']}.md"  # or it would drop out of the briefings
    write.inspect(path, data)
    was_masked = bool(warnings)
    warnings |= dict.fromkeys(_out_of_sight(ws, fields, home if project else None, place))
    with ws.writing(path):
        if old and (newer := lookup.note(ws, old.path).superseded_by):
            raise ConflictError(f"{supersedes} is superseded already. Correct {newer} instead.")
        write.put(ws.history, path, data, ws.stamp())
    result = RememberResult(id=fields["id"], path=path, similar=[], masked=was_masked)
    with suppress(*anchors.FAILURES):  # it is saved, and must not read as failed over a hint
        result["similar"] = [
            SimilarNote(id=note.ident, path=note.path, date=note.date, text=note.gist)
            for note in search.similar(ws, path)
        ]
    if old:
        result["supersedes"] = fields["supersedes"]
    if warnings:
        result["warnings"] = list(warnings)
    return result


@operation
def provenance(ws: Workspace, name: str, place: ProjectDir | None = None) -> Provenance:
    """Where the note with this id or path came from, and whether it still holds in `place`."""
    note = lookup.note(ws, name, place.project if place else None)
    header = note.header
    return Provenance(
        id=note.ident,
        path=note.path,
        kind=note.kind,
        origin=note.origin,
        session=header.text("session") or None,
        host=header.text("host") or None,
        commit=header.text("commit") or None,
        date=note.date,
        age_days=note.age_days,
        files=list(note.anchors.hashes),
        stale=list(place.stale(note)) if place else [],
        superseded_by=note.superseded_by,
        expired=note.has_expired,
    )


@operation
def index(
    ws: Workspace, place: ProjectDir, *, token_budget: int = 2000, project: str | None = None
) -> IndexResult:
    """A line for each standing record and saved note, the most important first."""
    budget = arguments.whole_number("token_budget", token_budget)
    with ws.searching() as notes_index:
        name = project_folders.known_project(notes_index, project or place.project, place.project)
        scope = Scope().valid().visible_to(name).saved()
        total = catalog.count(notes_index, scope)
        order = "n.importance DESC, n.origin IS NULL, n.time DESC, n.path"
        notes = catalog.notes(notes_index, scope, order, budget // 4)
    entries: list[IndexEntry] = []
    lines = [f"# Memory of {name}: {total:,} in all", ""]
    rest = "\n{:,} more are left out. Recall finds them."
    room = budget * tokens.CHARS_PER_TOKEN - tokens.weight("\n".join([*lines, rest.format(total)]))
    for note in notes:
        entry = _entry(note, place)
        line = _line(entry, place.remark(note))
        if (room := room - tokens.weight(line) - 1) < 0:
            break
        entries.append(entry)
        lines.append(line)
    if left_out := total - len(entries):
        lines.append(rest.format(left_out))
    markdown = tokens.fit("\n".join(lines).strip(), budget)
    return IndexResult(total=total, left_out=left_out, entries=entries, markdown=markdown)


def path_of(ident: str, project: str | None) -> str:
    shared = f"{FOLDER}/{ident}.md"
    return f"{paths.project_folder(project)}/{shared}" if project else shared


def masked(name: str, text: str, warnings: dict[str, None]) -> str:
    """`text` as capture would keep it. What that took out is added to `warnings`."""
    clean = scrub(arguments.text(name, text))
    for mark, warning in ((MASK, MASKED), ("[private]", _PRIVATE)):
        if clean.count(mark) > text.count(mark):
            warnings[warning] = None
    return clean.strip()


def _checked_text(given: str, warnings: dict[str, None]) -> str:
    if len(arguments.text("text", given)) > MAX_CHARS:
        raise InvalidInputError(f"The text is over {MAX_CHARS:,} characters. Write it as a note.")
    text = masked("text", given, warnings)
    if not text.replace("[private]", "").replace(MASK, "").strip():
        cause = "private or secret" if warnings else "empty"
        raise InvalidInputError(f"The text is {cause}. Give the fact to remember.")
    return text


def _home(
    ws: Workspace, place: ProjectDir, old: IndexedNote | None, shared: bool, project: str | None
) -> str | None:
    if shared and project:
        raise InvalidInputError("Give either shared or a project, not both.")
    if project:
        with ws.searching() as notes_index:
            named = projects.Registry(ws.settings.home).named(arguments.text("project", project))
            return project_folders.full_name(notes_index, named, place.project)
    return None if shared else old.project if old else place.project or None


def _out_of_sight(
    ws: Workspace, fields: dict[str, Any], project: str | None, place: ProjectDir
) -> Iterator[str]:
    """Why no session may ever be told of this record."""
    if "valid_to" in fields and dates.parse_moment(fields["valid_to"]) < dates.now():
        yield f"valid_to {fields['valid_to']} has passed, so only search will find it"
    if project and project != place.project:
        with ws.searching() as notes_index:
            is_known = project_folders.has_notes(notes_index, project)
        if not (is_known or projects.Registry(ws.settings.home).folders(project)):
            yield f"{project} is a new project, and sessions of other projects are not told of it"


def _anchors(
    place: ProjectDir, files: Texts, old: IndexedNote | None, home: str | None
) -> dict[str, Any]:
    """A correction is about the same files, as they are now."""
    names = list(dict.fromkeys(map(place.name, _texts("files", files))))
    if names and home not in (None, place.project):
        raise InvalidInputError(f"The files are not in {home}. Remember this from its checkout.")
    project: str | None = place.project
    hashes = {name: place.hash(name) for name in names}
    if old and not names:
        project, hashes = old.anchors
        if project == place.project:
            hashes = {name: found for name in hashes if (found := place.hash(name))}
    return {
        "files": list(hashes),
        "hashes": {name: found for name, found in hashes.items() if found},
        "repository": project if hashes and home is None else None,
    }


def _texts(name: str, given: Texts) -> list[str]:
    if given is not None and not isinstance(given, (str, list, tuple)):
        raise InvalidInputError(f"{name} must be a list of texts, not {type(given).__name__}.")
    members = frontmatter.as_list(given) if isinstance(given, str) else given or ()
    return [arguments.text(f"Each of {name}", member) for member in members]


def _labels(name: str, given: Texts, warnings: dict[str, None]) -> list[str]:
    found = (tokens.one_line(masked(name, text, warnings), 200) for text in _texts(name, given))
    return list(dict.fromkeys(filter(None, found)))


def _importance(value: int) -> int:
    if type(value) is not int or not 1 <= value <= 10:
        raise InvalidInputError(f"importance is {value!r}. Give a whole number from 1 to 10.")
    return value


def _moment(value: str | date) -> str:
    """A day stays a day. A time gets its zone, since the record may be read in another."""
    moment = dates.parse_moment(value)
    return dates.iso(moment) if ":" in str(value) else dates.local(moment)


def _entry(note: IndexedNote, place: ProjectDir) -> IndexEntry:
    return IndexEntry(
        id=note.ident,
        path=note.path,
        kind=note.kind,
        text=note.summary,
        aliases=frontmatter.as_list(note.frontmatter.get("aliases")),
        date=note.date,
        stale=list(place.stale(note)),
    )


def _line(entry: IndexEntry, remark: str) -> str:
    aliases = f" ({tokens.one_line(', '.join(entry['aliases']), 80)})" * bool(entry["aliases"])
    name = entry["id"] if entry["kind"] else entry["path"]
    return f"- `{name}` {tokens.clip(entry['text'], 160)}{aliases}" + f" [{remark}]" * bool(remark)
