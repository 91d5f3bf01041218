"""Faults that `make stress` has found."""

import json
import tracemalloc

import pytest

from sayou_core.capture import erase
from sayou_core.errors import InvalidInputError, StoreError
from sayou_core.search.index_writer import IndexWriter
from sayou_core.store.change import KV
from sayou_core.text import frontmatter
from sayou_core.workspace import check, folders, grep, kv, purge, read, search, sql, write
from tests.support.machine import files_holding

COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT"


def no_memory(*_):
    raise MemoryError


def test_looking_for_a_header_does_not_split_all_of_a_huge_text():
    text = "ab\n" * 10_000_000
    tracemalloc.start()
    try:
        assert frontmatter.check(text) is None
        assert tracemalloc.get_traced_memory()[1] < len(text)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_header_is_too_large_however_late_it_closes(newline):
    unclosed = f"---{newline}" + f"a: {'b' * 999}{newline}" * 2000
    assert "no closing" in frontmatter.check(unclosed)
    with pytest.raises(InvalidInputError, match="over 256 KiB"):
        frontmatter.check(f"{unclosed}---{newline}Body")


def test_a_querys_answer_is_bounded(ws):
    with pytest.raises(InvalidInputError, match="over 64 MiB"):
        sql.sql(ws, f"{COUNTING} zeroblob(9000000) FROM n", limit=10)


def test_a_text_to_purge_is_bounded(sayou):
    done = sayou("file", "purge", "--text", "-", "--yes", stdin="a" * (2**26 + 1), code=1)
    assert "over 64 MiB" in done.stderr


def test_no_memory_for_indexing_fails_the_search_and_not_the_write(ws, monkeypatch):
    monkeypatch.setattr(IndexWriter, "show", no_memory)
    assert write.write(ws, "a.md", "zebra")["version_number"] == 1
    with pytest.raises(StoreError, match="too little memory"):
        search.search(ws, query="zebra")
    monkeypatch.undo()
    assert read.read(ws, "a.md")["content"] == "zebra"
    assert search.search(ws, query="zebra")["total"] == 1


def test_half_a_character_is_replaced_or_refused(ws):
    write.write(ws, "a.md", "zebra")
    assert grep.grep(ws, "\ud83d")["query"] == folders.glob(ws, "\ud83d")["pattern"] == "\ufffd"
    with pytest.raises(InvalidInputError, match="not valid Unicode"):
        search.search(ws, filters={"\ud83d": "a"})


@pytest.fixture
def half_purged(ws, home, monkeypatch):
    """`ws` stays open, as a server's does, so nothing else empties the database's log."""
    write.write(ws, "leak.md", "canary7")
    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr("sayou_core.store.purge.compact", no_memory)
        purge.purge(ws, path="leak.md")
    assert files_holding(home, "canary7")


def test_purging_again_finishes_a_purge_that_was_cut_off(half_purged, home, sayou):
    sayou("file", "purge", "leak.md", "--yes", code=1)
    assert files_holding(home, "canary7") == []


def test_check_finishes_a_purge_that_was_cut_off(half_purged, home, ws):
    assert "cut off" in check.check(ws, repair=False)["problems"][0]["problem"]
    assert check.check(ws)["ok"]
    assert (files_holding(home, "canary7"), check.check(ws)["problems"]) == ([], [])


def test_a_value_too_deep_to_send_is_refused(ws):
    deepest = json.loads("[" * 100 + "]" * 100)
    kv.put(ws, "k", deepest)
    with pytest.raises(InvalidInputError, match="over 100 levels"):
        kv.put(ws, "k", {"a": deepest})
    assert kv.get(ws, "k")["value"] == deepest


@pytest.mark.parametrize("text", ["[" * 300 + "]" * 300, '"\\ud83d"'])
def test_a_value_from_elsewhere_that_cannot_be_sent_reads_as_text(ws, text):
    kv.list_items(ws)
    with ws.writing():
        ws.history.put("k", text.encode(), ws.stamp(), kind=KV)
    assert kv.get(ws, "k")["value"] == text


def test_flags_that_contradict_each_other_are_a_bad_pattern(ws):
    with pytest.raises(InvalidInputError, match="not a regular expression"):
        grep.grep(ws, "(?au)x", regex=True)


def test_infinity_in_an_answer_is_still_json(ws):
    assert sql.sql(ws, "SELECT 1e999, -1e999, 1.5")["rows"] == [["inf", "-inf", 1.5]]


def test_a_purge_cut_off_in_the_sessions_state_can_be_repeated(ws, home, session, monkeypatch):
    session.prompt("Rename the canary7 invoice")
    session.edit("invoice.py")
    session.reply("Done.")
    (note,) = folders.glob(ws, "projects/**")["files"]
    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(erase, "drop_notes", no_memory)
        purge.purge(ws, path=note["path"])
    purge.purge(ws, path=note["path"])
    assert files_holding(home, "canary7") == []


@pytest.mark.parametrize(("ours", "theirs"), [("plan", "plan/a.md"), ("plan/a.md", "plan")])
def test_a_file_and_a_folder_of_one_name_are_both_kept_until_one_is_moved(ws, files, ours, theirs):
    write.write(ws, ours, "ours")
    with ws.writing():
        ws.history.put(theirs, b"theirs", ws.stamp())  # as a sync would
    assert "Move one of them" in check.check(ws)["problems"][0]["problem"]
    write.move(ws, ours, "ours.md")
    assert check.check(ws)["problems"] == []
    assert [(files / name).read_text() for name in ("ours.md", theirs)] == ["ours", "theirs"]
