"""Times and dates: reading them from text, and showing them.

A "moment" is an integer of microseconds since 1970. People read and type local time.
"""

import re
import time
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from sayou_core.errors import InvalidInputError

DAY = 86_400_000_000

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
# This maps every word that names a month, in full or abbreviated, to the month's number.
MONTHS = {"sept": 9} | {
    word: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for word in (name, name[:3])
}

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)

# These patterns are compiled on first use, because most runs of a hook never need them.
_ISO_DATE = r"(?<![\w.-])(\d{4})-(\d\d)(?:-(\d\d))?(?![\w-])"
_DATE_WITH_MONTH_NAME = (
    r"\b(?P<preposition>(?:in|during|of|last|early|late|mid)[ -])?"
    r"(?:(?<![:.])(?P<day_before>\d\d?)(?:st|nd|rd|th)?(?:\.? +(?:of )?|[./-]))?"
    rf"(?P<month>{'|'.join(MONTHS)})\b"
    r"(?:(?:\.? +(?:the )?|[./-])(?P<day_after>\d\d?)(?:st|nd|rd|th)?\b)?"
    r"(?:(?:\.?,? +(?:of )?|[,./-])(?P<year>\d{4})\b)?"
)


class WrittenDate(NamedTuple):
    """A date as a text gives it, which may leave out the year or the day, or not exist at all."""

    year: int | None
    month: int
    day: int | None

    def first_day(self, default_year: int) -> date | None:
        """The first day that it covers, or None if the calendar has no such day."""
        year = default_year if self.year is None else self.year
        return _valid_day(year, self.month, 1 if self.day is None else self.day)


def now() -> int:
    return time.time_ns() // 1000


def iso(moment: int) -> str:
    return (_EPOCH + moment * _MICROSECOND).isoformat(timespec="microseconds")


def local(moment: int, pattern: str = "%Y-%m-%d") -> str:
    return time.strftime(pattern, time.localtime(moment // 1_000_000))


def moment_of(when: int | str) -> int:
    return when if isinstance(when, int) else parse_moment(when)


def clock(when: int | str, pattern: str = "%Y-%m-%d %H:%M") -> str:
    """Formats a moment, or an ISO 8601 time, as local time."""
    return local(moment_of(when), pattern)


def days_since(day: str) -> int:
    return max((date.today() - date.fromisoformat(day)).days, 0)


def age(days: int) -> str:
    if days == 0:
        return "today"
    if days == 1:
        return "yesterday"
    if days < 60:
        return f"{days} days ago"
    return f"{days // 30} months ago" if days < 730 else f"{days // 365} years ago"


def find_dates(text: str) -> list[WrittenDate]:
    """The dates anywhere in `text` that are in ISO form or have an English month's name."""
    iso_dates = [
        WrittenDate(int(year), int(month), int(day) if day else None)
        for year, month, day in re.findall(_ISO_DATE, text)
    ]
    return iso_dates + _dates_with_month_name(text)


def find_day(text: str) -> date | None:
    """The first of `find_dates` that is a real day and has its year."""
    return _first_full_day(find_dates(text))


def parse_day(text: str) -> date | None:
    """The day that a value such as a `date:` field gives, in digits or with a month's name.

    Digits must be at the start. Gives None if there is no day, or it is ambiguous (01/02/2026).
    """
    text = text.strip()
    if found := re.match(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)(?!\d)", text):
        year, month, day = map(int, found.groups())
        return _valid_day(year, month, day)
    if found := re.match(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})", text):
        first, separator, second, last = found.groups()
        day, month, year = int(first), int(second), int(last)
        if month > 12:
            day, month = month, day
        # With dots the day always comes first. With slashes or dashes, countries differ.
        elif day <= 12 and day != month and separator != ".":
            return None
        return _valid_day(year, month, day)
    return _first_full_day(_dates_with_month_name(text))


def parse_moment(value: str | date, *, end_of_day: bool = True) -> int:
    """Reads an ISO 8601 time or a day, as local time unless it names a zone.

    A day alone means its last instant, or its first if `end_of_day` is false.
    """
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    try:
        if ":" in text:
            moment = datetime.fromisoformat(text)
        else:
            day = parse_day(text) or date.fromisoformat(text)
            moment = datetime.combine(day, (datetime.max if end_of_day else datetime.min).time())
        return (moment.astimezone(UTC) - _EPOCH) // _MICROSECOND
    except (ValueError, OverflowError):
        raise InvalidInputError(
            f"Cannot read {text!r} as a date. Write it as 2026-03-31 or 2026-03-31T14:00:00Z."
        ) from None


def _dates_with_month_name(text: str) -> list[WrittenDate]:
    found = []
    for preposition, before, name, after, year in re.findall(_DATE_WITH_MONTH_NAME, text.lower()):
        # Alone, "march" is a verb, and so is the "may" of "step 2 may fail".
        if preposition or after or year or (before and name != "may"):
            # With a number on each side, the day is the one next to the year, or else the first.
            day = (after or before) if year else (before or after)
            found.append(
                WrittenDate(int(year) if year else None, MONTHS[name], int(day) if day else None)
            )
    return found


def _first_full_day(found: list[WrittenDate]) -> date | None:
    days = (_valid_day(each.year, each.month, each.day) for each in found if each.year and each.day)
    return next(filter(None, days), None)


def _valid_day(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None
