"""The one reader of month names, as frontmatter, filters and queries use it."""

import calendar
from datetime import date

import pytest

from sayou_core.errors import InvalidInputError
from sayou_core.search.ranking.period import Period, named_in
from sayou_core.text import dates
from sayou_core.workspace.search import search
from sayou_core.workspace.write import write

NOW = dates.parse_moment("2026-03-11")
STARTS_LIKE_A_MONTH = (
    "janitor febrile market marching apricot maybe mayor junk junior julep augment"
    " separate septic octal octopus novel decision decimal"
).split()


@pytest.mark.parametrize("word", STARTS_LIKE_A_MONTH)
@pytest.mark.parametrize("form", ["{} 12 of 2026", "{} 12, 2026", "12 {} 2026", "in {} 2026"])
def test_a_word_that_only_starts_like_a_month_is_not_one(word, form):
    text = form.format(word)
    assert (dates.parse_day(text), named_in(text, NOW)) == (None, [])


@pytest.mark.parametrize(
    "text", ["dismay 12, 2026", "grammar 12, 2026", "codec 12 2026", "mar_1 12, 2026"]
)
def test_a_word_that_only_contains_a_month_is_not_one(text):
    assert (dates.parse_day(text), named_in(text, NOW)) == (None, [])


def test_a_month_and_a_number_that_are_apart_make_no_day():
    assert dates.parse_day("March release, build 12 of 2026") is None


@pytest.mark.parametrize("month", range(1, 13))
def test_every_month_is_read_in_full_and_abbreviated(month):
    for name in (calendar.month_name[month], calendar.month_abbr[month].upper()):
        assert dates.parse_day(f"{name} 12, 2026") == date(2026, month, 12)
        assert named_in(f"on 12 {name} 2026", NOW) == [Period(date(2026, month, 12), 1)]
        assert named_in(f"in {name}", NOW) == [Period(date(2026, month, 1), 31, is_yearly=True)]


@pytest.mark.parametrize(
    "text",
    [
        "4 September 2025",
        "4 September, 2025",
        "4th of September 2025",
        "4. Sep. 2025",
        "04-Sep-2025",
        "4/sep/2025",
        "Sept 4, 2025",
        "Sept. 4th,2025",
        "September the 4th of 2025",
        "Thursday, September 4, 2025",
        "Thu, 04 Sep 2025 10:00:00 GMT",
        "10:30 September 4, 2025",
        "week 36 September 4, 2025",
    ],
)
def test_a_field_and_a_query_read_a_day_alike(text):
    assert dates.parse_day(text) == date(2025, 9, 4)
    assert named_in(text, NOW) == [Period(date(2025, 9, 4), 1)]


@pytest.mark.parametrize(
    "text", ["March 2026", "4 March", "30 February 2026", "0 March 2026", "404 March 2026"]
)
def test_a_day_must_be_complete_and_exist(text):
    assert dates.parse_day(text) is None


@pytest.mark.parametrize("text", ["the 2026 march", "error 404 dec", "at 10:30 march on"])
def test_part_of_a_longer_number_is_not_a_day(text):
    assert named_in(text, NOW) == []


def test_a_numbered_decision_is_not_a_day_in_december(ws):
    write(ws, "a.md", "---\nref: decision 1 of 2026\n---\nx")
    write(ws, "b.md", "---\nref: December 1, 2026\n---\nx")
    assert [hit["path"] for hit in search(ws, filters={"ref": "2026-12-01"})["results"]] == ["b.md"]
    with pytest.raises(InvalidInputError, match="as a date"):
        dates.parse_moment("decision 12 of 2026")
