"""What a query says beyond its separate words: compounds, dates and questions."""

from datetime import date, timedelta

import pytest

from sayou_core.search.ranking.period import Period, named_in
from sayou_core.text import dates
from sayou_core.workspace.search import recall
from sayou_core.workspace.write import write
from tests.search.test_ranking import found

WEDNESDAY = dates.parse_moment("2026-03-11")


@pytest.mark.parametrize(
    ("query", "text"), [("work tree", "Use a worktree."), ("how to log in", "Login needs SSO.")]
)
def test_two_words_find_their_compound(ws, query, text):
    write(ws, "a.md", text)
    write(ws, "b.md", "The log of the work is kept for a year.")
    assert "a.md" in found(ws, query)


def test_a_stop_word_makes_no_compound(ws):
    write(ws, "a.md", "Restore it from the planet's backup.")
    assert found(ws, "rest or") == []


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


def test_a_relative_date_counts_from_today_and_finds_nothing_by_itself(ws):
    for name, days in (("a.md", 40), ("b.md", 1)):
        write(ws, name, f"---\ndate: {date.today() - timedelta(days)}\n---\nTuned the cache.")
    assert found(ws, "cache yesterday") == ["b.md", "a.md"]
    assert found(ws, "cache 40 days ago") == ["a.md", "b.md"]
    assert found(ws, "kittens yesterday") == []


def test_what_follows_a_question_outranks_what_follows_a_statement(ws):
    opening = "The people from billing were wondering about the broker for the invoices"
    for name, mark in (("a.md", "."), ("b.md", "?")):
        write(ws, name, f"{opening}{mark}\n\nRabbitMQ, as {name} says.")
    replies = [hit["path"] for hit in recall(ws, "broker")["results"] if "Rabbit" in hit["text"]]
    assert replies == ["b.md", "a.md"]
