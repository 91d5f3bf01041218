"""Reading HTTP's Retry-After header, which both a drive and a bucket may send."""

from __future__ import annotations

import time
from email.utils import parsedate_to_datetime


def seconds_to_wait(header: str | None) -> float:
    """The header holds a number of seconds or a date. A missing or unreadable one gives 0."""
    text = (header or "").strip()
    try:
        if text.isdecimal():
            return float(text)
        return max(parsedate_to_datetime(text).timestamp() - time.time(), 0)
    except ValueError:
        return 0
