"""The days that a query asks about: "on 4 March", "in May 2026", "2026-03-04", "last week"."""

import re
from datetime import date, timedelta
from typing import NamedTuple

from sayou_core.search.ranking import weights
from sayou_core.text import dates, paths
from sayou_core.text.terms import MONTH_OF_MAY, terms

_RELATIVE = r"\b(?:yesterday|last (week|month)|(\d\d?|a|two|three) (day|week|month)s? ago)\b"
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30}
_NUMBER_WORDS = {"a": 1, "two": 2, "three": 3}
_DATE_WORDS = {"yesterday", "last", "ago", MONTH_OF_MAY, *dates.MONTHS}
_YEAR_DAYS = 365.25
_ISO_DAY_CHARS = len("2026-03-04")


class Period(NamedTuple):
    first: date
    days: int
    is_yearly: bool = False  # The query gave no year, so the period comes round in every year.

    def closeness(self, day: date) -> float:
        """1 for a day inside the period, and less the further outside it the day is."""
        start = self.first.toordinal()
        if self.is_yearly:
            years_apart = round((day.toordinal() - start) / _YEAR_DAYS)
            start += round(years_apart * _YEAR_DAYS)
        offset = day.toordinal() - start
        days_after, days_before = max(offset - self.days + 1, 0), max(-offset, 0)
        halvings = days_after / weights.DATE_HALF_LIFE_AFTER
        halvings += days_before / weights.DATE_HALF_LIFE_BEFORE
        return float(0.5**halvings)


def named_in(text: str, now: int) -> list[Period]:
    """The periods that `text` names. Relative ones, such as "yesterday", count from `now`."""
    # Most prompts name no date, and this check spares their hook from compiling the patterns.
    if not any(term in _DATE_WORDS or (len(term) == 4 and term.isdigit()) for term in terms(text)):
        return []
    today = date.fromisoformat(dates.local(now))
    found = [
        Period(first, 1 if written.day else 31, is_yearly=written.year is None)
        for written in dates.find_dates(text)
        if (first := written.first_day(today.year))
    ]
    for last, count, unit in re.findall(_RELATIVE, text.lower()):
        found.append(_relative(today, last, count, unit))
    return found if len(found) <= weights.MAX_DATES else []


def day_of_note(stated: str | None, title: str, path: str, time: int) -> date:
    """The day in a note's frontmatter, file name or title, or else the day of its last write."""
    return (
        dates.parse_day(stated or paths.filename(path)[:_ISO_DAY_CHARS])
        or dates.find_day(title)
        or date.fromisoformat(dates.local(time))
    )


def _relative(today: date, last: str, count: str, unit: str) -> Period:
    """The period of one match of `_RELATIVE`. All three groups are empty for "yesterday"."""
    if last == "week":
        return Period(today - timedelta(today.weekday() + 7), 7)
    if last == "month":
        end = today - timedelta(today.day)
        return Period(end.replace(day=1), end.day)
    length = _UNIT_DAYS[unit or "day"]
    days_ago = (_NUMBER_WORDS.get(count) or int(count or 1)) * length
    # "Two weeks ago" is vague, so it means the week that is centred on that day.
    return Period(today - timedelta(days_ago + length // 2), length)
