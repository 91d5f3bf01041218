"""The tables of index.db. They are private to a release."""

# Raise this when the tables, or the way text becomes passages and terms, change.
VERSION = 5

# A passage's id is its note's id times this, plus a slot. So a match names its note with no join.
# Slot 0 holds the note's own words: title, path and frontmatter. With a power of two, the ids
# would all collide in Python's sets.
SLOTS = 1_000_003
TOKENIZER = """tokenize = "porter ascii tokenchars '+#'" """

# To use the index `sessions`, a query must spell its condition as it is spelled here.
TABLES = f"""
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
    words, detail = none, columnsize = 0, {TOKENIZER}
)
"""


def slots_of(note_id: int) -> tuple[int, int]:
    return note_id * SLOTS, (note_id + 1) * SLOTS - 1
