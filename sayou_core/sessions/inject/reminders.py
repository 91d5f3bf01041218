"""What a tool call brings up: the notes about a file, or what fixed an error before."""

from __future__ import annotations

import json
from collections import Counter

from sayou_core.search import catalog, excerpts
from sayou_core.search.catalog import IndexedNote
from sayou_core.search.index import Index
from sayou_core.search.schema import slots_of
from sayou_core.sessions.inject import injection_log, triggers
from sayou_core.sessions.inject.context import Context
from sayou_core.sessions.inject.triggers import Noticed
from sayou_core.system import disk
from sayou_core.text import fence, tokens
from sayou_core.workspace.core import Workspace, operation

FILE_TOKENS, FIX_TOKENS = 300, 450
_MAX_NOTES, _MAX_FIXES = 4, 2
_FIX_HEADING = "This error came up in an earlier session. What fixed it then:"
_LEAST = 25  # tokens of a note's text, under which it is not worth showing


@operation
def offer(ws: Workspace, context: Context, project: str, noticed: Noticed) -> str:
    """Each cue and each note comes once to each reader, even if its tools run in parallel."""
    journal, reader = context.journal, noticed.reader
    is_file = noticed.cues[0].startswith("file ")
    budget = FILE_TOKENS if is_file else FIX_TOKENS
    with ws.searching() as index, disk.locked(journal.file("offered.lock"), 1):
        triggers.follow(journal, index.cues_path)
        rows = index.db.execute(
            "SELECT note, cue FROM cues"
            " WHERE cue IN (SELECT value FROM json_each(?)) AND project IN (?, '')",
            (json.dumps(triggers.unmarked(journal, reader, noticed.cues)), project),
        ).fetchall()
        found = _ranked(index, context, rows) if ws.settings.prompt_tokens else {}
        new = triggers.unmarked(journal, reader, [f"note {note.path}" for note in found])
        # What this session wrote is in its context already.
        notes = [
            note
            for note in found
            if f"note {note.path}" in new and note.frontmatter.get("session") != journal.id
        ]
        subject = ", ".join(dict.fromkeys(found[note][0].partition(" ")[2] for note in notes))
        heading = f"Notes about {tokens.clip(subject, 120)}:" if is_file else _FIX_HEADING
        shown = notes[:_MAX_NOTES] if is_file else _distinct(notes, found)
        place = context.place(project, noticed.root)
        blocks = [(excerpts.label(n, place.remark(n)), _text(index, n)) for n in shown]
        text, blocks = _fitted(heading, blocks, len(notes) if is_file else 0, budget)
        used = list({cue for _, cue in rows})
        triggers.mark(
            journal, reader, used + [f"note {note.path}" for note in shown[: len(blocks)]]
        )
        items = [
            injection_log.item(note.path, _reason(found[note][0]), body, label)
            for note, (label, body) in zip(shown, blocks, strict=False)
        ]
        injection_log.record(journal, "file" if is_file else "failure", text, items)
        if text and not reader:
            latest = Context(journal)
            latest.seen.add(text)
            latest.save()
    return text


def _ranked(
    index: Index, context: Context, rows: list[tuple[int, str]]
) -> dict[IndexedNote, list[str]]:
    """The notes that answer to any of the cues, best first, each with those that it answers to."""
    counts = Counter(note for note, _ in rows)
    scope = context.valid().among(counts)
    notes = catalog.notes(index, scope, "n.importance DESC, n.time DESC, n.path", 200)
    notes.sort(key=lambda note: -counts[note.id])
    return {note: [cue for owner, cue in rows if owner == note.id] for note in notes}


def _distinct(fixes: list[IndexedNote], answers: dict[IndexedNote, list[str]]) -> list[IndexedNote]:
    """Only the newest fix of each error."""
    chosen: list[IndexedNote] = []
    for fix in fixes:
        if set(answers[fix]).difference(*(answers[other] for other in chosen)):
            chosen.append(fix)
    return chosen[:_MAX_FIXES]


def _text(index: Index, note: IndexedNote) -> str:
    rows = index.db.execute(
        "SELECT text FROM passages WHERE id BETWEEN ? AND ? ORDER BY position LIMIT 12",
        slots_of(note.id),
    )
    body = "\n".join(text for (text,) in rows).replace("\n\n", "\n")
    is_titled = note.kind or note.is_fix or note.title in body
    return body if is_titled else f"{note.title}: {body or note.gist}"


def _fitted(
    heading: str, blocks: list[tuple[str, str]], total: int, budget: int
) -> tuple[str, list[tuple[str, str]]]:
    """As many notes as can each say something. A short one leaves its room to the others."""
    for count in range(len(blocks), 0, -1):
        more = [f"{total - count} more: memory_recall finds them."] * (total > count)
        kept = [(fence.defuse(label), fence.defuse(body)) for label, body in blocks[:count]]
        frame = [heading, *(f"{label}\n" for label, _ in kept), *more]
        room = budget - tokens.count(fence.wrap("\n\n".join(frame))) - 2
        if room < _LEAST * count and (count > 1 or room < 0):
            continue
        for done, n in enumerate(sorted(range(count), key=lambda n: len(kept[n][1]))):
            label, body = kept[n]
            if tokens.count(body) > (share := room // (count - done)):
                body = tokens.clip(body, len(tokens.fit(body, share - 1)))
            kept[n], room = (label, body), room - tokens.count(body)
        return fence.wrap("\n\n".join([heading, *map("\n".join, kept), *more])), kept
    return "", []


def _reason(cue: str) -> str:
    kind, _, subject = cue.partition(" ")
    return f"anchored to {subject}, which was opened" if kind == "file" else f"fixed {subject}"
