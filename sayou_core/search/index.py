"""index.db: what the current notes say, in a form that can be searched. Derived from history."""

from __future__ import annotations

import json
import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable
from itertools import count

from sayou_core.errors import StoreError
from sayou_core.search import anchors
from sayou_core.store import database
from sayou_core.store.change import FILE, TAG, Change
from sayou_core.store.history import History
from sayou_core.system import disk
from sayou_core.text import frontmatter, paths
from sayou_core.text.decode import interpret
from sayou_core.text.fields import field_values
from sayou_core.text.terms import terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayou_core.text.markdown import Passage
    from sayou_core.text.note import Note

# Raise this when the schema, or the way text becomes passages and terms, changes.
VERSION = 5
MAX_INDEXED_CHARS = 8 * 1024 * 1024

# A passage's id is its note's id times this, plus a slot. So a match names its note with no join.
# Slot 0 holds the note's own words: title, path and frontmatter. With a power of two, the ids
# would all collide in Python's sets.
SLOTS = 1_000_003
_BATCH = 200
# A cue is a file or an error that should bring a note up. They are also listed in a text file
# beside the index, one `project<tab>cue` a line, which a tool's hook can read without SQLite.
CUES = ".cues"
_RECORD_WORDS = ("id", "aliases", "tags", "triggers", "files")

Progress = Callable[[int, int], None]  # how much is done, of how much

_SCHEMA = """
CREATE TABLE state (seq, change_id, purges, notes, rows);
CREATE TABLE notes (
    id INTEGER PRIMARY KEY, path TEXT UNIQUE, project TEXT, is_session INT, rows INT,
    time INT, importance REAL, ident TEXT, origin TEXT, valid_to INT, is_fix INT
);
CREATE INDEX notes_by_ident ON notes (ident) WHERE ident NOT NULL;
CREATE INDEX sessions ON notes (project) WHERE is_session = 1;
CREATE INDEX notes_by_project ON notes (project, is_session, time);
CREATE TABLE details (
    id INTEGER PRIMARY KEY, date, title, gist, version, size, content_type, warning, frontmatter,
    author, anchors
);
CREATE TABLE cues (cue, project, note, is_loose, PRIMARY KEY (cue, project, note)) WITHOUT ROWID;
CREATE INDEX cues_by_note ON cues (note);
CREATE TABLE names (name, note INT, is_alias, PRIMARY KEY (name, note)) WITHOUT ROWID;
CREATE INDEX names_by_note ON names (note);
CREATE TABLE links (note INT, name, target, type, context);
CREATE INDEX links_by_note ON links (note);
CREATE INDEX links_by_name ON links (name);
CREATE TABLE fields (key, value, note, PRIMARY KEY (key, value, note)) WITHOUT ROWID;
CREATE INDEX fields_by_note ON fields (note);
CREATE TABLE supersedes (target, note, PRIMARY KEY (target, note)) WITHOUT ROWID;
CREATE INDEX supersedes_by_note ON supersedes (note);
CREATE TABLE relations (
    source, target, relation, weight, PRIMARY KEY (source, target, relation)
) WITHOUT ROWID;
CREATE TABLE passages (id INTEGER PRIMARY KEY, position, line_start, line_end, heading, text);
CREATE VIRTUAL TABLE terms USING fts5 (
    words, detail = none, columnsize = 0, tokenize = "porter ascii tokenchars '+#'"
)
"""


def slots_of(note_id: int) -> tuple[int, int]:
    return note_id * SLOTS, (note_id + 1) * SLOTS - 1


class Index:
    def __init__(self, db: sqlite3.Connection, history: History, cues_path: str = "") -> None:
        self.db = db
        self.cues_path = cues_path
        self._history = history
        self._has_new_cues = False

    def is_of_this_history(self) -> bool:
        """False after a purge too: FTS5 would keep the purged terms in its old segments."""
        if self.db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
            return False
        seq, change_id, purges = self.db.execute("SELECT * FROM state").fetchone()[:3]
        return bool(self._history.id_at(seq) == change_id and self._history.purge_count() == purges)

    def create(self) -> None:
        with database.transaction(self.db):
            database.run_script(self.db, _SCHEMA)
            purges = self._history.purge_count()
            self.db.execute("INSERT INTO state VALUES (0, NULL, ?, 0, 0)", (purges,))
            self.db.execute(f"PRAGMA user_version = {VERSION}")
            self.list_cues()

    def list_cues(self) -> None:
        """Call it inside a write transaction, so that an older list cannot replace a newer."""
        rows = self.db.execute("SELECT DISTINCT project, cue FROM cues")
        disk.write(self.cues_path, "".join(["\n", *(f"{p}\t{c}\n" for p, c in rows)]).encode())
        self._has_new_cues = False

    def catch_up(
        self, deadline: float = float("inf"), progress: Progress | None = None, size: int = _BATCH
    ) -> None:
        """Apply the changes that history has and we lack. Each batch is kept as it is done."""
        while self._backlog(1) and time.monotonic() < deadline:
            with database.transaction(self.db), self._history.snapshot():
                for change in (batch := self._backlog(size)):
                    if change.kind == FILE:
                        self.show(change.key, change)
                    elif change.kind == TAG:
                        self._relate(change)
                if batch:
                    self.db.execute("UPDATE state SET seq = ?, change_id = ?", batch[-1][:2])
                if self._has_new_cues:
                    self.list_cues()
            if batch and progress:
                progress(batch[-1].seq, self._history.last_seq())

    def as_of(self, moment: int) -> Index:
        """A throwaway copy in memory, showing the notes as they stood then."""
        past = Index(sqlite3.connect(":memory:", isolation_level=None), self._history)
        self.db.backup(past.db)
        with database.transaction(past.db):
            for path, change in self._history.changed_since(moment).items():
                past.show(path, change)
        return past

    def show(self, path: str, change: Change | None) -> None:
        """Make the index show this version of `path`, or nothing for it."""
        note_id, rows = self.db.execute(
            "SELECT id, rows FROM notes WHERE path = ?", (path,)
        ).fetchone() or (None, 0)
        if note_id:
            for table in ("fields", "supersedes", "names", "links"):
                self.db.execute(f"DELETE FROM {table} WHERE note = ?", (note_id,))
            if self.db.execute("DELETE FROM cues WHERE note = ?", (note_id,)).rowcount:
                self._has_new_cues = True
            for table in ("notes", "details"):
                self.db.execute(f"DELETE FROM {table} WHERE id = ?", (note_id,))
            self.db.execute("DELETE FROM terms WHERE rowid = ?", (note_id * SLOTS,))
            self.db.execute("UPDATE state SET notes = notes - 1, rows = rows - ?", (rows,))
        if change and change.content:
            self._add(note_id, change)
        elif note_id:
            self._set_passages(note_id, [])

    def _relate(self, change: Change) -> None:
        edge = json.loads(change.key)
        self.db.execute("DELETE FROM relations WHERE (source, target, relation) = (?, ?, ?)", edge)
        if change.content:
            (weight,) = json.loads(self._history.read(change)).values()
            self.db.execute("INSERT INTO relations VALUES (?, ?, ?, ?)", (*edge, weight))

    def _backlog(self, limit: int) -> list[Change]:
        (seq,) = self.db.execute("SELECT seq FROM state").fetchone()
        return self._history.heads_after(seq, limit)

    def _add(self, note_id: int | None, change: Change) -> None:
        # A hook that only searches does without these.
        from sayou_core.text import note
        from sayou_core.text.links import name_key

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
        note_id = self.db.execute(
            "INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (note_id, path, paths.project_of(path), paths.is_session(path), rows, change.time,
             about.importance, about.ident, about.origin, about.valid_to, bool(about.errors)),
        ).lastrowid or 0  # fmt: skip
        anchored = anchors.of(self._history, change, about) if about.files else None
        self.db.execute(
            "INSERT INTO details VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (note_id, about.date, about.title, about.gist, change.version, len(data), content_type,
             problem or about.warning, json.dumps(about.fields), change.author,
             anchored and json.dumps(anchored)),
        )  # fmt: skip
        self._add_cues(note_id, path, about, anchored)
        fields = [(*pair, note_id) for pair in field_values(about.fields)]
        self.db.executemany("INSERT INTO fields VALUES (?, ?, ?)", fields)
        targets = [(target, note_id) for target in about.supersedes]
        self.db.executemany("INSERT OR IGNORE INTO supersedes VALUES (?, ?)", targets)
        names = [(name_key(name), note_id, name is not path) for name in (path, *about.aliases)]
        self.db.executemany("INSERT OR IGNORE INTO names VALUES (?, ?, ?)", names)
        links = [(note_id, name_key(link.target), *link) for link in about.links]
        self.db.executemany("INSERT INTO links VALUES (?, ?, ?, ?, ?)", links)
        self._add_terms([(note_id * SLOTS, _own_words(path, about))])
        self._set_passages(note_id, passages)
        self.db.execute("UPDATE state SET notes = notes + 1, rows = rows + ?", (rows,))

    def _add_cues(
        self, note_id: int, path: str, about: Note, anchored: anchors.Anchors | None
    ) -> None:
        project = paths.project_of(path) or (anchored and anchored.project) or ""
        cues = {f"error {error}": False for error in about.errors}
        if anchored and not (cues or paths.is_session(path)):
            cues = {f"file {name}": found is None for name, found in anchored.hashes.items()}
        rows = [(cue, project, note_id, is_loose) for cue, is_loose in cues.items()]
        self.db.executemany("INSERT INTO cues VALUES (?, ?, ?, ?)", rows)
        self._has_new_cues |= bool(rows)

    def _set_passages(self, note_id: int, passages: list[Passage]) -> None:
        """Only new text is tokenised, so a long note costs what was added to it."""
        old: dict[str, list[tuple[int, tuple[object, ...]]]] = defaultdict(list)
        taken = set()
        for row in self.db.execute(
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
        self.db.executemany("DELETE FROM passages WHERE id = ?", stale)
        self.db.executemany("DELETE FROM terms WHERE rowid = ?", stale)
        self.db.executemany(
            "UPDATE passages SET position = ?, line_start = ?, line_end = ?, heading = ?"
            " WHERE id = ?",
            moved,
        )
        taken.difference_update(passage_id for (passage_id,) in stale)
        free = (n for n in count(note_id * SLOTS + 1) if n not in taken)
        rows = [(passage_id, *row) for passage_id, row in zip(free, added, strict=False)]
        self.db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)", rows)
        self._add_terms([(row[0], row[5]) for row in rows])

    def _add_terms(self, texts: list[tuple[int, str]]) -> None:
        rows = [(row_id, " ".join(terms(text))) for row_id, text in texts]
        self.db.executemany("INSERT INTO terms (rowid, words) VALUES (?, ?)", rows)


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


class IndexFile:
    """The index on disk, opened on demand, and started afresh whenever it cannot be trusted."""

    def __init__(self, path: str, history: History, patience: float) -> None:
        self._path = path
        self._history = history
        self._patience = patience
        self._index: Index | None = None
        self._inode = 0

    def open(self) -> Index:
        if self._index and self._is_usable(self._index):
            return self._index
        # Without the lock, two processes would delete each other's new file.
        with disk.locked(self._path + ".lock", self._patience):
            if not (os.path.exists(self._path) and self._is_usable(index := self._connect())):
                self._remove()
                index = self._connect()
                database.use_wal(index.db, self._patience)
                index.create()
            index.db.execute("PRAGMA synchronous = NORMAL")
            return index

    def discard(self) -> None:
        with disk.locked(self._path + ".lock", self._patience):
            self._remove()

    def close(self) -> None:
        if self._index:
            self._index.db.close()
        self._index = None

    def _connect(self) -> Index:
        self.close()
        db = database.connect(self._path, self._patience)
        self._index = Index(db, self._history, self._path + CUES)
        self._inode = os.stat(self._path).st_ino
        return self._index

    def _is_usable(self, index: Index) -> bool:
        try:
            if os.stat(self._path).st_ino != self._inode:
                return False
            return index.is_of_this_history()
        except FileNotFoundError:
            return False
        except sqlite3.DatabaseError as error:
            if database.is_busy(error):
                raise
            return False

    def _remove(self) -> None:
        self.close()
        for ending in ("", "-wal", "-shm", CUES):
            disk.remove(self._path + ending)
