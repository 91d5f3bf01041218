"""What every remote does. One suite of tests holds them all to it."""

from __future__ import annotations

import time
from typing import NamedTuple, Protocol

from sayou_core.errors import RemoteError
from sayou_core.sync.pack import ChangeSet, DamagedPackError, decode


class Page(NamedTuple):
    parcel: ChangeSet
    cursor: str
    packs: int  # in this page
    left: int  # packs after it
    is_reset: bool  # the remote has lost something that the cursor covered, and starts over
    is_shared: bool | None  # whether it has other members, if it can tell
    late: list[str]  # what is there but cannot be read yet


class Stretch(NamedTuple):
    """A page before it is unpacked: its packs, end to end."""

    data: bytes
    cursor: str
    packs: int
    left: int
    is_reset: bool

    def page(self, url: str, *, is_shared: bool) -> Page:
        try:
            parcel = decode(self.data) if self.data or self.packs else ChangeSet()
        except DamagedPackError as error:
            raise RemoteError(
                f"A pack from {url} cannot be read: {error}. If this lasts, restore it there.", 0
            ) from None
        return Page(parcel, *self[1:], is_shared, [])


class Receipt(NamedTuple):
    stored: set[str]
    refused: dict[str, str]
    cursor: str | None  # the cursor given, moved past this parcel; None if that would skip others


class Access(NamedTuple):
    """Who the remote takes us for."""

    user: str | None = None
    role: str | None = None
    is_shared: bool | None = None
    org: str | None = None


class Remote(Protocol):
    """Any method may raise RemoteError. A cursor is opaque, and empty at the start."""

    @property
    def url(self) -> str:
        """With no secret in it."""

    def check(self) -> Access: ...

    def pull(self, cursor: str) -> Page: ...

    def push(self, parcel: ChangeSet, cursor: str) -> Receipt:
        """Durably, and harmless to repeat. Whatever the parcel's purges name is erased."""

    def close(self) -> None: ...


def retry_after(header: str | None) -> float:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    from email.utils import parsedate_to_datetime

    text = (header or "").strip()
    try:
        if text.isdecimal():
            return float(text)
        return max(parsedate_to_datetime(text).timestamp() - time.time(), 0)
    except ValueError:
        return 0
