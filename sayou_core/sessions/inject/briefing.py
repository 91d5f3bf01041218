"""What a session is told at its start."""

from __future__ import annotations

import os
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from sayou_core.search import catalog, excerpts
from sayou_core.search.catalog import IndexedNote, Scope
from sayou_core.search.index import Index
from sayou_core.sessions import note_format
from sayou_core.sessions.inject import injection_log
from sayou_core.sessions.notes import digest
from sayou_core.sync import conflicts
from sayou_core.system import git
from sayou_core.text import dates, fence, frontmatter, markdown, paths, tokens
from sayou_core.text.decode import split_lines
from sayou_core.workspace import lookup
from sayou_core.workspace.core import Workspace, operation
from sayou_core.workspace.project_dir import ProjectDir
from sayou_core.workspace.record_results import ToldItem

_SESSIONS = 3
_CANDIDATES = 60
# How full the briefing may be after each part, so that no part crowds out the next.
_AFTER_PREFERENCES, _AFTER_SESSIONS = 0.5, 0.8
_RECENT_SESSIONS = 12  # that are looked through for some that are more than a chore
_IN_FULL, _IN_FULL_OF_MANY, _NAMED = 12, 6, 30  # key notes
_NEWS = 14 * dates.DAY
# Were the bonus for decisions alone, a year of them would keep every other note out.
_KEY_NOTES = (
    "n.importance + 2 * (n.path LIKE '%/decisions/%' OR n.origin IS 'owner' OR n.time > {:d}) DESC,"
    " n.time DESC, n.path"
)
_USUAL_BRANCHES = ("main", "master")
_REASONS = {
    "preferences": "a preference, which every session is told",
    "sessions": "one of the project's last sessions",
    "notes": "a key note of the project, of importance {:g}",
}


class Item(NamedTuple):
    note: IndexedNote
    text: str
    label: str
    heading: str = ""


@operation
def compose(
    ws: Workspace, place: ProjectDir, standing: Scope, budget: int, own_note: str | None = None
) -> tuple[str, list[ToldItem]]:
    """The fenced briefing, within `budget` tokens, and its parts. Empty if there is nothing."""

    def item(record: IndexedNote, text: str) -> Item:
        own = "this session" if record.path == own_note else ""
        return Item(record, text, excerpts.label(record, own, place.remark(record)))

    project = place.project
    ours = standing.where("n.project = ?", project)
    with ws.searching() as index:
        liked = standing.under(paths.PREFERENCES)
        preferences = catalog.notes(index, liked, "n.importance DESC, n.time DESC", _CANDIDATES)
        sessions = _sessions(ws, index, ours.where("n.is_session"), own_note)
        saved = standing.saved()
        order = _KEY_NOTES.format(dates.now() - _NEWS)
        notes = catalog.notes(index, saved.where("n.project = ?", project), order, _NAMED)
        total = catalog.count(index, standing.visible_to(project))
        captured = total - catalog.count(index, saved.visible_to(project))
    if not total:
        return "", []

    page = _Page(project, total, captured, _conflicts(ws, project))
    wishes = [item(record, text) for record in preferences if (text := _body(ws, record))]
    left = page.fill("preferences", wishes, budget * _AFTER_PREFERENCES, tokens.clip)
    checkout = git.find(place.root)
    branch = checkout.branch() if checkout else None
    recaps = [_headed(item(r, _recap(ws, r)), branch) for r in sessions]
    page.fill("sessions", recaps, budget * _AFTER_SESSIONS, _shorter_recap)
    # Of many notes it helps more to know that each exists: a prompt on its subject brings it.
    whole = _IN_FULL if len(notes) <= _IN_FULL else _IN_FULL_OF_MANY
    page.fill("notes", [item(note, note.summary) for note in notes[:whole]], budget, tokens.clip)
    page.fill("preferences", left, budget, tokens.clip)
    page.fill("notes", [item(note, _name(note)) for note in notes[whole:]], budget, tokens.clip)
    text = page.render()
    return (text, page.items()) if tokens.count(text) <= budget else ("", [])


def _conflicts(ws: Workspace, project: str) -> list[str]:
    found = (conflict["path"] for conflict in conflicts.unresolved(ws))
    return [
        tokens.one_line(path, 200) for path in found if paths.project_of(path) in (None, project)
    ]


def _name(record: IndexedNote) -> str:
    is_titled = not record.kind and record.title != paths.stem(record.path)
    return record.title if is_titled else tokens.clip(record.gist or record.title, 70)


def _headed(item: Item, branch_now: str | None) -> Item:
    """With the session's title and branch, unless they go without saying."""
    title, first = item.note.title.rstrip("…"), item.text.partition("\n")[0]
    lines = [] if first.startswith("- Asked: ") and title in first[:130] else [item.note.title]
    branch = frontmatter.as_text(item.note.frontmatter.get("branch") or "")
    if branch and not (branch == branch_now and branch in _USUAL_BRANCHES):
        lines.append(f"- Branch: {tokens.one_line(branch, 100)}")
    return item._replace(heading="\n".join(lines))


def _is_chore(record: IndexedNote, recap: str) -> bool:
    """Like "run the tests": nothing was changed, found out, or left to do."""
    said = f"{record.title} {note_format.without_routine(recap)}"
    is_bare = recap.startswith("- Outcome: ") and "\n" not in recap
    return is_bare and not any(word.isalpha() for word in digest.telling_words(said))


def _sessions(ws: Workspace, index: Index, scope: Scope, own_note: str | None) -> list[IndexedNote]:
    """The newest, but a run of chores or quick questions does not push out the last real work."""
    recent = catalog.notes(index, scope, "n.time DESC", _RECENT_SESSIONS)
    worthy = (r for r in recent if r.path == own_note or not _is_chore(r, _recap(ws, r)))
    newest = list(islice(worthy, _SESSIONS)) or recent[:1]
    worked = scope.where("n.id IN (SELECT note FROM fields WHERE key = 'files')")
    missing = [r for r in catalog.notes(index, worked, "n.time DESC", 1) if r not in newest]
    return newest[: _SESSIONS - len(missing)] + missing


class _Page:
    def __init__(self, project: str, total: int, captured: int, in_conflict: list[str]) -> None:
        self._template = Environment(
            loader=FileSystemLoader(os.path.join(os.path.dirname(__file__), "templates")),
            undefined=StrictUndefined,
            trim_blocks=True,
        ).get_template("briefing.md.j2")
        self._project = project
        self._total = total
        self._captured = captured  # how many of them are sessions and fixes
        self._in_conflict = in_conflict
        self._parts: dict[str, list[Item]] = {"preferences": [], "sessions": [], "notes": []}

    def render(self) -> str:
        left_out = self._total - sum(map(len, self._parts.values()))
        folder = paths.project_folder(self._project)
        return fence.wrap(
            self._template.render(
                folder=folder,
                left_out=left_out,
                captured=self._captured - len(self._parts["sessions"]),
                in_conflict=self._in_conflict,
                **self._parts,
            )
        )

    def items(self) -> list[ToldItem]:
        return [
            injection_log.item(
                each.note.path,
                _REASONS[part].format(each.note.importance),
                f"{each.heading}\n{each.text}".lstrip(),
                each.label,
            )
            for part, items in self._parts.items()
            for each in items
        ]

    def fill(
        self, part: str, items: list[Item], limit: float, shorten: Callable[[str, int], str]
    ) -> list[Item]:
        """Add each item that fits, shortened if need be. Gives back those that do not."""
        left = []
        for position, item in enumerate(items):
            # Whole if the rest would fit too; otherwise one long item leaves half for the others.
            room = (limit - tokens.count(self.render())) * tokens.CHARS_PER_TOKEN - 120
            wanted_later = sum(len(other.text) + 120 for other in items[position + 1 :])
            size = int(max(room - wanted_later, room / 2, 160))
            for text in (shorten(item.text, size), shorten(item.text, max(size // 4, 160))):
                self._parts[part].append(item._replace(text=text))
                if tokens.count(self.render()) <= limit:
                    break
                self._parts[part].pop()
            else:
                left.append(item)
        return left


def _lines(ws: Workspace, record: IndexedNote) -> list[str]:
    head = ws.history.current(record.path)
    lines = split_lines((head and lookup.text(ws, head)) or "")
    return lines[frontmatter.parse(lines).body_start :]


def _body(ws: Workspace, record: IndexedNote) -> str:
    return "\n".join(_lines(ws, record)).strip() or (record.frontmatter and record.gist) or ""


def _recap(ws: Workspace, record: IndexedNote) -> str:
    lines = _lines(ws, record)
    for section in markdown.sections(lines[:200]):
        if section.heading == note_format.STATE_HEADING:
            return "\n".join(lines[section.line_start : section.line_end]).strip()
    return record.gist


def _shorter_recap(text: str, size: int) -> str:
    """Every line of a recap matters, so the long ones give way first."""
    lines, width = text.split("\n"), size
    while width > 80 and sum(min(len(line), width) + 1 for line in lines) > size:
        width = width * 9 // 10
    return "\n".join(tokens.clip(line, width) for line in lines)
