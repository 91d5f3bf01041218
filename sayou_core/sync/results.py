"""What syncing returns. `sayou.types` makes these public."""

from typing import TypedDict


class Conflict(TypedDict):
    path: str  # or the key of a key-value
    kind: str
    is_marked: bool  # both texts are in the note; otherwise it holds the second, whole
    version_number: int
    updated_at: str


class SyncStatus(TypedDict):
    mode: str  # local or cloud
    remote: str | None
    last_sync: str | None
    pending: int  # changes to send
    withheld: int  # changes that stay here
    waiting: int  # changes that have come before what they need
    sends_sessions: bool
    conflicts: list[Conflict]
    problems: list[str]  # of the last sync


class SyncResult(SyncStatus):
    pulled: int
    pushed: int
    merged: int
    late: list[str]
