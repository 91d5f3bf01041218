"""The days that a query asks about: "on 4 March", "in May 2026", "2026-03-04", "last week"."""

from __future__ import annotations

import re
from datetime import date, timedelta
from typing import NamedTuple

from sayou_core.search.ranking.query import MONTHS
from sayou_core.text import dates

_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS)
_NAMED = (
    rf"\b(?P<lead>(?:in|during|of|last|early|late|mid)[ -])?(?:(?P<day>\d\d?)\w{{0,2}} (?:of )?)?"
    rf"(?P<month>{_MONTH})\b\.?(?: (?P<late>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? ?(?P<year>\d{{4}})\b)?"
)
_NUMERIC = r"(?<![\w.-])(\d{4})-(\d\d)(?:-(\d\d))?(?![\w-])"
_RELATIVE = r"\b(?:yesterday|last (week|month)|(\d\d?|a|two|three) (day|week|month)s? ago)\b"
_DAYS = {"day": 1, "week": 7, "month": 30}
_COUNTS = {"a": 1, "two": 2, "three": 3}
_MOST = 2  # a text with more dates is a log, not a question about a day
_HALVED_AFTER, _HALVED_BEFORE = 7, 2  # in days: what happened is written down later, not earlier


class Period(NamedTuple):
    first: date
    days: int
    is_yearly: bool = False  # no year was given

    def closeness(self, day: date) -> float:
        """1 inside the period, falling away on both sides."""
        start = self.first.toordinal()
        if self.is_yearly:
            start += round(round((day.toordinal() - start) / 365.25) * 365.25)
        offset = day.toordinal() - start
        after = max(offset - self.days + 1, 0)
        return float(0.5 ** (after / _HALVED_AFTER + max(-offset, 0) / _HALVED_BEFORE))


def named_in(text: str, now: int) -> list[Period]:
    text, today = text.lower(), date.fromisoformat(dates.local(now))
    found = _dates(text, today) + [
        _relative(today, *parts) for parts in re.findall(_RELATIVE, text)
    ]
    return found if len(found) <= _MOST else []


def day_of(written: str | None, title: str, path: str, time: int) -> date:
    """The day that a note gives in its frontmatter, name or title, or else its last write."""
    if stated := dates.parse_day(written or path.rpartition("/")[2][:10]):
        return stated
    last = date.fromisoformat(dates.local(time))
    titled = (p.first for p in _dates(title.lower(), last) if p.days == 1 and not p.is_yearly)
    return next(titled, last)


def _dates(text: str, today: date) -> list[Period]:
    found = [_calendar(y, int(m), d, today) for y, m, d in re.findall(_NUMERIC, text)]
    for lead, day, name, late, year in re.findall(_NAMED, text):
        # Alone, "march" is a verb, and so is the "may" of "step 2 may fail".
        if lead or late or year or (day and name != "may"):
            month = [each[:3] for each in MONTHS].index(name[:3]) + 1
            found.append(_calendar(year, month, day or late, today))
    return [period for period in found if period]


def _calendar(year: str, month: int, day: str, today: date) -> Period | None:
    try:
        first = date(int(year or today.year), month, int(day or 1))
    except ValueError:
        return None
    return Period(first, 1 if day else 31, is_yearly=not year)


def _relative(today: date, last: str, count: str, unit: str) -> Period:
    if last == "week":
        return Period(today - timedelta(today.weekday() + 7), 7)
    if last == "month":
        end = today - timedelta(today.day)
        return Period(end.replace(day=1), end.day)
    length = _DAYS[unit or "day"]
    ago = (_COUNTS.get(count) or int(count or 1)) * length
    return Period(today - timedelta(ago + length // 2), length)
