"""What the operations on records, anchors and sessions return. `sayou.types` exports them."""

from typing import NotRequired, TypedDict

from sayou_core.workspace.results import Edge


class SimilarNote(TypedDict):
    id: str | None
    path: str
    date: str
    text: str


class RememberResult(TypedDict):
    id: str
    path: str
    similar: list[SimilarNote]
    masked: bool
    supersedes: NotRequired[str]
    warnings: NotRequired[list[str]]


class Provenance(TypedDict):
    id: str | None
    path: str
    kind: str | None
    origin: str | None
    session: str | None
    host: str | None
    commit: str | None
    date: str
    age_days: int
    files: list[str]
    stale: list[str]
    superseded_by: str | None
    expired: bool


class ForgottenNote(TypedDict):
    id: str | None
    path: str
    title: str
    date: str


class ForgetResult(TypedDict):
    forgotten: bool
    total: int
    notes: list[ForgottenNote]
    revived: NotRequired[list[str]]  # the paths of notes that are no longer superseded


class IndexEntry(TypedDict):
    id: str | None
    path: str
    kind: str | None
    text: str
    aliases: list[str]
    date: str
    stale: list[str]


class IndexResult(TypedDict):
    total: int
    left_out: int
    entries: list[IndexEntry]
    markdown: str


class StaleNote(TypedDict):
    id: str | None
    path: str
    title: str
    date: str
    is_session: bool
    stale: list[str]
    gone: list[str]


class StaleResult(TypedDict):
    project: str
    total: int
    notes: list[StaleNote]


class ConfirmResult(TypedDict):
    id: str | None
    path: str
    files: list[str]
    was_stale: list[str]
    gone: list[str]


class LinkedNote(TypedDict):
    id: str | None
    path: str
    text: str
    standing: bool


class NeighboursResult(TypedDict):
    start: str
    nodes: list[LinkedNote]
    edges: list[Edge]
    truncated: bool


class ToldItem(TypedDict):
    path: str | None
    reason: str
    tokens: int
    text: str


class Telling(TypedDict):
    occasion: str  # briefing, prompt, file or failure
    at: str
    tokens: int  # its items', and those of the fence and headings around them
    items: list[ToldItem]


class ToldSession(TypedDict):
    session: str
    host: str
    active_at: str
    note: str | None
    tokens: int
    told: list[Telling]


class WhyResult(TypedDict):
    project: str
    sessions: list[ToldSession]
