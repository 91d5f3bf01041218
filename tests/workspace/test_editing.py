import pytest

from sayou_core.errors import ConflictError, InvalidInputError, NotFoundError
from sayou_core.store.content import MAX_BYTES
from sayou_core.text import dates
from sayou_core.workspace import audit, chunks, kv, overview
from sayou_core.workspace.grep import grep
from sayou_core.workspace.read import read, read_lines
from sayou_core.workspace.search import search
from sayou_core.workspace.write import copy, delete, move, restore, write

NOTE = """---
# a comment
title: Café
tags: [auth, db]
date: 2026-03-14
---
# Plan

Use bcrypt – cost 12.
"""
SAVED_AS = {
    "clean": NOTE.encode(),
    "bom": NOTE.encode("utf-8-sig"),
    "crlf": NOTE.replace("\n", "\r\n").encode(),
    "utf-16": NOTE.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + NOTE).encode("utf-16-be"),
    "cr": NOTE.replace("\n", "\r").encode(),
    "windows-1252": NOTE.encode("cp1252"),
    "blank line above": NOTE.replace("---\n# a comment\n", "\n---\n").encode(),
    "letter case": NOTE.replace("tags: [auth", "Tags: [AUTH").replace("date", "Date").encode(),
    "tags as text": NOTE.replace("[auth, db]", '"auth, db"').encode(),
    "date in words": NOTE.replace("2026-03-14", "March 14, 2026").encode(),
}


@pytest.mark.parametrize("data", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(ws, files, data):
    files.mkdir(parents=True)
    (files / "plan.MD").write_bytes(data)
    (hit,) = search(ws, query="cafe bcrypt", filters={"tags": "auth", "date": "2026-03-14"})[
        "results"
    ]
    assert (hit["title"], hit["date"], hit["line_end"]) == ("Café", "2026-03-14", 9)
    assert grep(ws, "– COST")["results"][0]["matches"][0]["line_number"] == 9
    assert read_lines(ws, "plan.MD", 9, 9)["content"] == "Use bcrypt – cost 12."
    assert chunks.outline(ws, "plan.MD")["chunks"][0]["line_end"] == 9
    assert (files / "plan.MD").read_bytes() == data


@pytest.mark.parametrize("data", SAVED_AS.values(), ids=SAVED_AS)
def test_an_edit_changes_only_its_own_bytes(ws, files, data):
    write(ws, "a.md", data)
    write(ws, "a.md", "# Idée\n\nUse argon2", replace="# Plan\n\nUse bcrypt")
    write(ws, "a.md", "Voilà.\n", append=True)
    assert read_lines(ws, "a.md", 7)["content"] == "# Idée\n\nUse argon2 – cost 12.\nVoilà."
    write(
        ws,
        "a.md",
        "# Plan\n\nUse bcrypt – cost 12.\n",
        replace="# Idée\n\nUse argon2 – cost 12.\nVoilà.\n",
    )
    assert (files / "a.md").read_bytes() == data


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"replace": "absent"}, ConflictError),
        ({"replace": "aa"}, ConflictError),
        ({"replace": ""}, InvalidInputError),
        ({"replace": "b", "append": True}, InvalidInputError),
        ({"expected_version": 0}, ConflictError),
        ({"expected_version": 2}, ConflictError),
    ],
)
def test_a_refused_edit_changes_nothing(ws, options, error):
    write(ws, "a.md", "aaa b")
    with pytest.raises(error):
        write(ws, "a.md", "x", **options)
    assert read(ws, "a.md")["version_number"] == 1


def test_a_hand_edit_makes_an_expected_version_stale(ws, files):
    write(ws, "a.md", "one")
    (files / "a.md").write_text("two")
    with pytest.raises(ConflictError, match="version 2, not 1"):
        write(ws, "a.md", "three", expected_version=1)


@pytest.mark.parametrize(
    ("path", "size", "header"),
    [
        ("a" * 1025, 1, ""),
        ("a.md", MAX_BYTES + 1, ""),
        ("a.md", 1, "---\na: " + "[" * 40 + "]" * 40 + "\n---\n"),
    ],
    ids=["path", "file", "frontmatter"],
)
def test_input_past_a_limit_is_refused(ws, files, path, size, header):
    with pytest.raises(InvalidInputError, match="over"):
        write(ws, path, header.encode() + b"x" * size)
    assert list(files.iterdir()) == []


def test_reading_as_of_a_time_follows_moves_and_deletions(ws):
    times = []
    for step in (
        lambda: write(ws, "a.md", "one"),
        lambda: write(ws, "a.md", "two"),
        lambda: move(ws, "a.md", "b.md"),
        lambda: delete(ws, "b.md"),
    ):
        step()
        times.append(dates.iso(dates.now()))
    assert [read(ws, "b.md", as_of=time)["content"] for time in times[:3]] == ["one", "two", "two"]
    with pytest.raises(NotFoundError):
        read(ws, "b.md", as_of=times[3])
    assert restore(ws, "b.md")["version_number"] == 3
    assert read(ws, "b.md")["content"] == "two"


def test_audit(ws):
    write(ws, "a.md", "one", source="x")
    middle = dates.iso(dates.now())
    move(ws, "a.md", "b.md")
    copy(ws, "b.md", "c.md")
    delete(ws, "c.md", source="x")
    kv.put(ws, "k", 1)

    def done(**criteria):
        return [f"{e['action']} {e['file_path']}" for e in audit.audit(ws, **criteria)["entries"]]

    assert done() == ["delete c.md", "copy b.md -> c.md", "move a.md -> b.md", "write a.md"]
    assert done(path="a.md") == ["move a.md -> b.md", "write a.md"]
    assert done(agent_id="x", since=middle) == done(limit=1) == ["delete c.md"]
    assert done(until=middle) == ["write a.md"]


def test_schema(ws):
    write(ws, "a.md", "---\nstatus: draft\npriority: 1\n---\n")
    write(ws, "b.md", "---\nStatus: done\ndue: 2026-03-14\n---\n")
    found = [tuple(field.values())[:4] for field in overview.schema(ws)["fields"]]
    assert found == [
        ("status", "string", 2, ["draft", "done"]),
        ("due", "date", 1, ["2026-03-14"]),
        ("priority", "number", 1, [1]),
    ]


def test_a_key_expires_and_a_plain_set_lifts_its_expiry(ws, monkeypatch):
    for key in ("a%", "ab"):
        kv.put(ws, key, None, ttl_seconds=60)
    kv.put(ws, "ab", None)
    assert kv.list_items(ws, prefix="a%")["total"] == 1
    later = dates.now() + 61_000_000
    monkeypatch.setattr(dates, "now", lambda: later)
    assert [kv.get(ws, key)["found"] for key in ("a%", "ab")] == [False, True]
    with pytest.raises(InvalidInputError, match="JSON"):
        kv.put(ws, "k", {1, 2})


def test_grep_is_literal_unless_asked(ws):
    write(ws, "a.md", "a.c\nabc\n100%")
    counts = [
        grep(ws, q, regex=r)["results"][0]["match_count"]
        for q, r in (("a.c", False), ("a.c", True), ("%", False))
    ]
    assert counts == [1, 2, 1]


@pytest.mark.parametrize("pattern", [r"^(a|aa)+$", r"((a{999}){999}){999}"])
def test_a_runaway_pattern_is_stopped(ws, monkeypatch, pattern):
    monkeypatch.setattr("sayou_core.workspace.grep.REGEX_SECONDS", 0.2)
    write(ws, "a.md", "a" * 80 + "b")
    with pytest.raises(InvalidInputError, match="pattern"):
        grep(ws, pattern, regex=True)


def test_chunks_cover_the_body_in_bounded_parts(ws):
    body = "Opening.\n\n# Long\n" + "A paragraph of some length, again.\n\n" * 400 + "## End\nzebra"
    write(ws, "a.md", f"---\na: 1\n---\n{body}")
    found = chunks.outline(ws, "a.md")["chunks"]
    assert "\n".join(chunks.read(ws, "a.md", n)["content"] for n in range(len(found))) == body
    assert max(chunk["token_estimate"] for chunk in found) <= 1000
    assert [hit["heading"] for hit in chunks.search(ws, "zebra")["results"]] == ["End"]


def test_a_number_keeps_its_meaning_when_a_second_note_moves_onto_a_deleted_path(ws):
    for path, text in (("a.md", "zebra"), ("b.md", "camel")):
        write(ws, path, text)
    move(ws, "a.md", "x.md")
    delete(ws, "x.md")
    move(ws, "b.md", "x.md")
    assert [read(ws, "x.md", version=n)["content"] for n in (1, 2)] == ["zebra", "camel"]
