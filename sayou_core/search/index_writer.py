"""Putting one change into the index's tables."""

from __future__ import annotations

import json
import sqlite3
from collections import defaultdict
from itertools import count

from sayou_core.errors import StoreError
from sayou_core.search import file_hashes
from sayou_core.search.schema import SLOTS, slots_of
from sayou_core.store.change import Change
from sayou_core.store.history import History
from sayou_core.text import frontmatter, note, paths
from sayou_core.text.decode import interpret
from sayou_core.text.fields import field_values
from sayou_core.text.links import name_key
from sayou_core.text.markdown import Passage
from sayou_core.text.note import Note
from sayou_core.text.terms import terms

MAX_INDEXED_CHARS = 8 * 1024 * 1024
_RECORD_WORDS = ("id", "aliases", "tags", "triggers", "files")


class IndexWriter:
    """Used inside a transaction."""

    def __init__(self, db: sqlite3.Connection, history: History) -> None:
        self._db = db
        self._history = history
        self.has_new_cues = False

    def show(self, path: str, change: Change | None) -> None:
        """Make the index show this version of `path`, or nothing for it."""
        note_id, rows = self._db.execute(
            "SELECT id, rows FROM notes WHERE path = ?", (path,)
        ).fetchone() or (None, 0)
        if note_id:
            for table in ("fields", "supersedes", "names", "links"):
                self._db.execute(f"DELETE FROM {table} WHERE note = ?", (note_id,))
            if self._db.execute("DELETE FROM cues WHERE note = ?", (note_id,)).rowcount:
                self.has_new_cues = True
            for table in ("notes", "details"):
                self._db.execute(f"DELETE FROM {table} WHERE id = ?", (note_id,))
            self._db.execute("DELETE FROM terms WHERE rowid = ?", (note_id * SLOTS,))
            self._db.execute("UPDATE state SET notes = notes - 1, rows = rows - ?", (rows,))
        if change and change.content:
            self._add(note_id, change)
        elif note_id:
            self._set_passages(note_id, [])

    def relate(self, change: Change) -> None:
        edge = json.loads(change.key)
        self._db.execute("DELETE FROM relations WHERE (source, target, relation) = (?, ?, ?)", edge)
        if change.content:
            (weight,) = json.loads(self._history.read(change)).values()
            self._db.execute("INSERT INTO relations VALUES (?, ?, ?, ?)", (*edge, weight))

    def _add(self, note_id: int | None, change: Change) -> None:
        path, problem = change.key, None
        try:
            data = self._history.read(change)
        except StoreError as error:
            data, problem = b"", str(error)  # one damaged note must not hide the others
        content_type, text = interpret(path, data, change.meta.get("type"))
        if len(text or "") > MAX_INDEXED_CHARS:
            problem = f"only its first {MAX_INDEXED_CHARS // 2**20} MiB can be searched"
        about = note.describe(path, (text or "")[:MAX_INDEXED_CHARS], change.generated)
        passages = about.passages[: SLOTS - 1]
        rows = len(passages) + 1
        note_id = self._db.execute(
            "INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (note_id, path, paths.project_of(path), paths.is_session(path), rows, change.time,
             about.importance, about.ident, about.origin, about.valid_to, bool(about.errors)),
        ).lastrowid or 0  # fmt: skip
        anchored = file_hashes.of(self._history, change, about) if about.files else None
        self._db.execute(
            "INSERT INTO details VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (note_id, about.date, about.title, about.gist, change.version, len(data), content_type,
             problem or about.warning, json.dumps(about.fields), change.author,
             anchored and json.dumps(anchored)),
        )  # fmt: skip
        self._add_cues(note_id, path, about, anchored)
        fields = [(*pair, note_id) for pair in field_values(about.fields)]
        self._db.executemany("INSERT INTO fields VALUES (?, ?, ?)", fields)
        targets = [(target, note_id) for target in about.supersedes]
        self._db.executemany("INSERT OR IGNORE INTO supersedes VALUES (?, ?)", targets)
        names = [(name_key(name), note_id, name is not path) for name in (path, *about.aliases)]
        self._db.executemany("INSERT OR IGNORE INTO names VALUES (?, ?, ?)", names)
        links = [(note_id, name_key(link.target), *link) for link in about.links]
        self._db.executemany("INSERT INTO links VALUES (?, ?, ?, ?, ?)", links)
        self._add_terms([(note_id * SLOTS, _own_words(path, about))])
        self._set_passages(note_id, passages)
        self._db.execute("UPDATE state SET notes = notes + 1, rows = rows + ?", (rows,))

    def _add_cues(
        self, note_id: int, path: str, about: Note, anchored: file_hashes.Anchors | None
    ) -> None:
        project = paths.project_of(path) or (anchored and anchored.project) or ""
        cues = {f"error {error}": False for error in about.errors}
        if anchored and not (cues or paths.is_session(path)):
            cues = {f"file {name}": found is None for name, found in anchored.hashes.items()}
        rows = [(cue, project, note_id, is_loose) for cue, is_loose in cues.items()]
        self._db.executemany("INSERT INTO cues VALUES (?, ?, ?, ?)", rows)
        self.has_new_cues |= bool(rows)

    def _set_passages(self, note_id: int, passages: list[Passage]) -> None:
        """Only new text is tokenised, so a long note costs what was added to it."""
        old: dict[str, list[tuple[int, tuple[object, ...]]]] = defaultdict(list)
        taken = set()
        for row in self._db.execute(
            "SELECT * FROM passages WHERE id BETWEEN ? AND ? ORDER BY position DESC",
            slots_of(note_id),
        ):
            old[row[5]].append((row[0], row[1:5]))
            taken.add(row[0])
        moved, added = [], []
        for position, passage in enumerate(passages):
            place = (position, *passage[:3])
            if same := old.get(passage.text):
                passage_id, old_place = same.pop()
                if place != old_place:
                    moved.append((*place, passage_id))
            else:
                added.append((*place, passage.text))
        stale = [(passage_id,) for same in old.values() for passage_id, _ in same]
        self._db.executemany("DELETE FROM passages WHERE id = ?", stale)
        self._db.executemany("DELETE FROM terms WHERE rowid = ?", stale)
        self._db.executemany(
            "UPDATE passages SET position = ?, line_start = ?, line_end = ?, heading = ?"
            " WHERE id = ?",
            moved,
        )
        taken.difference_update(passage_id for (passage_id,) in stale)
        free = (n for n in count(note_id * SLOTS + 1) if n not in taken)
        rows = [(passage_id, *row) for passage_id, row in zip(free, added, strict=False)]
        self._db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)", rows)
        self._add_terms([(row[0], row[5]) for row in rows])

    def _add_terms(self, texts: list[tuple[int, str]]) -> None:
        rows = [(row_id, " ".join(terms(text))) for row_id, text in texts]
        self._db.executemany("INSERT INTO terms (rowid, words) VALUES (?, ?)", rows)


def _own_words(path: str, about: Note) -> str:
    if paths.is_session(path):
        return about.title  # the rest is dates and ids, or is in the body
    if about.is_record:  # its text is its title, and its provenance is not what it is about
        return " ".join(frontmatter.as_list([about.fields.get(key) for key in _RECORD_WORDS]))
    if about.errors:
        return about.title
    within_project = path.split("/", 2)[2] if paths.project_of(path) else path
    values = frontmatter.as_list([v for k, v in about.fields.items() if k.lower() != "title"])
    return " ".join([about.title, within_project.removesuffix(".md"), *values])
