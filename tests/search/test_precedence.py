"""Which saved notes are raised among sessions, and how far."""

import pytest

from sayou_core.workspace import tags
from sayou_core.workspace.write import write
from tests.search.helpers import SESSIONS, found, paragraphs, scores, store

WORDS = "redis kafka nginx varnish envoy consul"


def write_sessions(ws, words, folder=SESSIONS, head=""):
    """Three notes that outscore any note that only mentions their words. The first is best."""
    for n in range(3):
        body = paragraphs(*[words] * 4)
        write(
            ws, f"{folder}/{n}.md", f"---\ntitle: {words}\nimportance: {7 - n}\n{head}\n---\n{body}"
        )


def mention(words, head="", length=6):
    return f"---\n{head}\n---\n" + paragraphs(words, *["other"] * length)


@pytest.mark.parametrize(
    ("query", "saved", "position"),
    [
        ("redis kafka", "redis kafka", 0),
        ("redis kafka", "redis", 1),
        ("redis kafka nginx", "redis", 3),
        (WORDS, "redis kafka", 1),
        ("redis problem point", "problem", 3),
        ("redis problem point", "redis", 1),
        ("redis kafka problem point", "problem point", 3),
    ],
)
def test_a_saved_note_rises_by_how_many_of_the_sessions_words_it_has(ws, query, saved, position):
    write_sessions(ws, query)
    store(ws, saved=mention(saved))
    assert found(ws, query).index("saved.md") == position


def test_a_saved_note_also_rises_above_fixes(ws):
    write_sessions(ws, "redis", "projects/shop/fixes", "type: fix\nerrors: [KeyError]")
    store(ws, saved=mention("redis"))
    assert found(ws, "redis")[0] == "saved.md"


def test_two_saved_notes_rise_and_keep_their_order(ws):
    write_sessions(ws, "redis")
    store(ws, a=mention("redis", length=8), b=mention("redis", length=7), c=mention("redis"))
    score = scores(ws, "redis")
    assert score["c"] > score["b"] > score["0"] > score["a"]


def test_a_saved_note_far_below_the_best_one_does_not_rise(ws):
    write_sessions(ws, "redis")
    store(ws, a=mention("redis", "importance: 1", 40), b=mention("redis", "importance: 10", 0))
    order = found(ws, "redis")
    assert (order[0], order[-1]) == ("b.md", "a.md")


def test_a_saved_note_that_leads_by_itself_keeps_its_score(ws):
    store(ws, saved="---\ntitle: Redis\n---\nRedis.")
    write(ws, f"{SESSIONS}/0.md", mention("redis"))
    score = scores(ws, "redis")
    assert score["saved"] > 1.5 * score["0"]


@pytest.mark.parametrize(
    ("path", "head"),
    [("a.md", "valid_to: 2020-01-01"), ("old.md", ""), ("projects/other/a.md", "")],
    ids=["expired", "superseded", "another project's"],
)
def test_what_does_not_rise(ws, path, head):
    write_sessions(ws, "redis")
    write(ws, path, mention("redis", head))
    store(ws, new="---\nsupersedes: old.md\n---\nKafka.")
    assert found(ws, "redis", near="shop")[-1] == path


def test_a_note_with_none_of_the_querys_own_words_does_not_rise(ws):
    write_sessions(ws, "kubernetes")
    store(ws, saved=mention("kubernetes"))
    tags.link(ws, "k8s", "kubernetes", "SAME_AS")
    assert found(ws, "k8s")[-1] == "saved.md"
