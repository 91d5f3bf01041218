"""Times are microseconds since 1970; people read and type them in their own time zone."""

from __future__ import annotations

import re
import time
from datetime import UTC, date, datetime, timedelta

from sayou_core.errors import InvalidInputError

DAY = 86_400_000_000

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()


def now() -> int:
    return time.time_ns() // 1000


def iso(moment: int) -> str:
    return (_EPOCH + moment * _MICROSECOND).isoformat(timespec="microseconds")


def local(moment: int, pattern: str = "%Y-%m-%d") -> str:
    return time.strftime(pattern, time.localtime(moment // 1_000_000))


def moment_of(when: int | str) -> int:
    return when if isinstance(when, int) else parse_moment(when)


def clock(when: int | str, pattern: str = "%Y-%m-%d %H:%M") -> str:
    """A moment or its ISO time, as the local clock showed it."""
    return local(moment_of(when), pattern)


def days_since(day: str) -> int:
    return max((date.today() - date.fromisoformat(day)).days, 0)


def age(days: int) -> str:
    if days < 2:
        return ("today", "yesterday")[days]
    size, unit = (1, "days") if days < 60 else (30, "months") if days < 730 else (365, "years")
    return f"{days // size} {unit} ago"


def parse_day(text: str) -> date | None:
    """The day that `text` starts with. None if there is none, or it is ambiguous (01/02/2026)."""
    text = text.strip().lower()
    if found := re.match(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)(?!\d)", text):
        year, month, day = map(int, found.groups())
    elif found := re.match(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})", text):
        day, month, year = int(found[1]), int(found[3]), int(found[4])
        if month > 12:
            day, month = month, day
        elif day <= 12 and day != month and found[2] != ".":
            return None
    elif (name := re.search(rf"\b({'|'.join(_MONTHS)})", text)) and (
        found := re.search(r"\b(\d\d?)(?!\d)\D+(\d{4})", text)
    ):
        year, month, day = int(found[2]), _MONTHS.index(name[1]) + 1, int(found[1])
    else:
        return None
    try:
        return date(year, month, day)
    except ValueError:
        return None


def parse_moment(value: str | date, *, end_of_day: bool = True) -> int:
    """An ISO time, or a day's last (or first) instant. Without a zone it is local time."""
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
