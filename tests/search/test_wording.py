"""How a query is read: its words, typos, compounds and dates."""

from datetime import date, timedelta

import pytest

from sayou_core.search.catalog import Scope
from sayou_core.search.ranking.period import Period, named_in
from sayou_core.search.ranking.rank import Ranking
from sayou_core.text import dates
from sayou_core.workspace.write import write
from tests.search.helpers import (
    found,
    paragraphs,
    scores,
    store,
)

WEDNESDAY = dates.parse_moment("2026-03-11")


@pytest.mark.parametrize("typed", ["postgers", "postgre", "postgrees", "poztgres", "pstgres"])
def test_one_typo_in_a_rare_word(ws, typed):
    write(ws, "a.md", "The accounts are in Postgres.")
    write(ws, "b.md", "Posters go on the wall.")
    assert "a.md" in found(ws, typed)


def test_a_word_that_exists_or_is_short_is_not_corrected(ws):
    # "sprine" is one letter away from the more frequent "sprint", and "redix" from "Redis".
    store(ws, a="The sprint ends.", b="A sprint begins.", c="The sprine font.", d="Redis runs.")
    assert found(ws, "sprine") == ["c.md"]
    assert found(ws, "redix") == []
    assert found(ws, "rediss") == ["d.md"]


@pytest.mark.parametrize(
    ("query", "text"),
    [("docker", "The locker is empty."), ("commit", "A commet."), ("changa", "A change.")],
    ids=["first letter", "everyday word", "into an everyday word"],
)
def test_what_is_not_taken_for_a_typo(ws, query, text):
    store(ws, a=text)
    assert found(ws, query) == []


def test_many_unknown_words_are_a_new_subject_and_not_typos(ws):
    store(ws, a="Postgres.")
    assert found(ws, "postgers giraffes") == ["a.md"]
    assert found(ws, "postgers giraffes antelopes") == []


def test_corrected_and_everyday_words_count_for_less(ws):
    store(ws, a="Postgres.", b="Terraform")
    assert found(ws, "postgers terraform") == ["b.md", "a.md"]
    store(ws, a="Important")
    assert found(ws, "important terraform") == ["b.md", "a.md"]


def test_irregular_verbs_japanese_and_the_month_of_may(ws):
    store(
        ws,
        bought="We bought a second server.",
        ja="タイルサーバーの認証には署名付きURLを採用しました。",
        audit="The audit was in May.",
        backup="The backup may fail.",
    )
    assert found(ws, "what did we buy") == ["bought.md"]
    assert found(ws, "認証はどうしましたか") == found(ws, "署") == ["ja.md"]
    assert found(ws, "what happened in May") == ["audit.md"]


def test_wont_is_not_a_form_of_win(ws):
    store(ws, a="It won't start.", b="We won the bid.")
    assert found(ws, "win") == ["b.md"]


def test_stop_words_count_only_in_a_query_that_has_nothing_else(ws):
    store(ws, a="The Who.", b="Redis.")
    assert (found(ws, "who chose the Redis"), found(ws, "the who")) == (["b.md"], ["a.md"])


def test_a_long_query_keeps_the_telling_words_at_its_ends(ws):
    store(ws, first="Kafka.", middle="Redis.", last="Postgres.", everyday="A problem.")
    noise = [f"x{n}" for n in range(300)]
    query = " ".join(["problem kafka", *noise[:150], "redis", *noise[150:], "postgres"])
    assert sorted(found(ws, query)) == ["first.md", "last.md"]


def test_only_the_rarest_words_of_a_long_query_are_scored(ws):
    rare = " ".join(f"x{n}" for n in range(40))
    store(ws, a=rare, b="Kafka.", c="Kafka.")
    assert found(ws, f"kafka {rare}") == ["a.md"]


def test_the_commonest_word_is_skipped_when_rows_are_limited(ws):
    store(ws, a="Redis.", b=paragraphs(*["Kafka"] * 5))
    with ws.searching() as index:
        assert Ranking(index, "kafka redis", max_rows=5).count(Scope()) == 1
        assert Ranking(index, "kafka redis", max_rows=6).count(Scope()) == 2


@pytest.mark.parametrize(
    ("query", "text"), [("work tree", "Use a worktree."), ("how to log in", "Login needs SSO.")]
)
def test_two_words_find_their_compound(ws, query, text):
    write(ws, "a.md", text)
    write(ws, "b.md", "The log of the work is kept for a year.")
    assert "a.md" in found(ws, query)


def test_a_stop_word_makes_no_compound(ws):
    store(ws, b="Use a keyword.", c="Mind the overhead.")
    assert found(ws, "key word") == ["b.md"]
    assert found(ws, "over head") == []


@pytest.mark.parametrize(
    ("text", "period"),
    [
        ("on 4 March, 2025", Period(date(2025, 3, 4), 1)),
        ("the 4th of March", Period(date(2026, 3, 4), 1, is_yearly=True)),
        ("Sep. 4th 2025", Period(date(2025, 9, 4), 1)),
        ("what broke on 2025-03-04?", Period(date(2025, 3, 4), 1)),
        ("May 2025", Period(date(2025, 5, 1), 31)),
        ("in June", Period(date(2026, 6, 1), 31, is_yearly=True)),
        ("yesterday", Period(date(2026, 3, 10), 1)),
        ("3 days ago", Period(date(2026, 3, 8), 1)),
        ("two weeks ago", Period(date(2026, 2, 22), 7)),
        ("last week", Period(date(2026, 3, 2), 7)),
        ("last month", Period(date(2026, 2, 1), 28)),
    ],
)
def test_dates_as_people_write_them(text, period):
    assert named_in(text, WEDNESDAY) == [period]


@pytest.mark.parametrize(
    "text",
    [
        "we may march on",
        "step 2 may fail",
        "in decimal",
        "30 February 2026 or 0000-01-01",
        "CVE-2024-10-1234, ports 8000-80",
        "2026-03-01 ok\n2026-03-02 ok\n2026-03-03 failed",
    ],
)
def test_what_names_no_day(text):
    assert named_in(text, WEDNESDAY) == []


@pytest.mark.parametrize(
    ("path", "head"),
    [
        ("z.md", "---\ndate: 2025-06-09\n---\n"),
        ("z.md", "# Standup 2025-06-09\n"),
        ("daily/2025-06-09.md", "# Standup\n"),
    ],
)
def test_a_date_in_the_query_favours_the_notes_of_that_time(ws, path, head):
    write(ws, path, f"{head}The deploy failed on a full disk.")
    write(ws, "a.md", "---\ndate: 2025-02-03\n---\nThe deploy failed.")
    assert found(ws, "why did the deploy fail") == ["a.md", path]
    assert found(ws, "why did the deploy fail in June") == [path, "a.md"]


def test_the_bonus_for_a_date_fades_more_slowly_after_it_than_before(ws):
    days = {"on": "06-10", "after": "06-13", "before": "06-07", "far": "01-01"}
    store(ws, **{name: f"---\ndate: 2025-{day}\n---\nA deploy." for name, day in days.items()})
    score = scores(ws, "deploy on 10 June")
    assert score["on"] > score["after"] > score["before"] > score["far"]


def test_a_relative_date_counts_from_today_and_finds_nothing_by_itself(ws):
    for name, days in (("a.md", 40), ("b.md", 1)):
        write(ws, name, f"---\ndate: {date.today() - timedelta(days)}\n---\nTuned the cache.")
    assert found(ws, "cache yesterday") == ["b.md", "a.md"]
    assert found(ws, "cache 40 days ago") == ["a.md", "b.md"]
    assert found(ws, "kittens yesterday") == []
