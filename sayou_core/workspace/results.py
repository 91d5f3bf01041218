"""What the operations return: plain dicts that JSON can hold. `sayou.types` exports them."""

from typing import Any, NotRequired, TypedDict


class WriteResult(TypedDict):
    path: str
    version_number: int
    version_id: str
    size_bytes: int
    content_hash: str
    content_type: str
    warnings: NotRequired[list[str]]


class Section(TypedDict):
    heading: str
    line_start: int
    line_end: int


class ReadResult(TypedDict):
    path: str
    content: str
    content_type: str
    version_number: int
    frontmatter: dict[str, Any]
    size_bytes: int
    truncated: bool
    total_lines: NotRequired[int]
    sections: NotRequired[list[Section]]
    encoding: NotRequired[str]
    warnings: NotRequired[list[str]]


class LinesResult(TypedDict):
    path: str
    line_start: int
    line_end: int
    total_lines: int
    content: str
    truncated: bool


class FileEntry(TypedDict):
    path: str
    filename: str
    version_count: int
    frontmatter: dict[str, Any]
    updated_at: str


class ListResult(TypedDict):
    path: str
    files: list[FileEntry]
    subfolders: list[str]
    index_content: str
    file_count: int


class SearchHit(TypedDict):
    path: str
    filename: str
    frontmatter: dict[str, Any]
    title: str
    date: str
    score: float
    snippet: str
    line_start: int
    line_end: int
    superseded_by: NotRequired[str]


class SearchResult(TypedDict):
    total: int
    results: list[SearchHit]


class PassageHit(TypedDict):
    path: str
    line_start: int
    line_end: int
    score: float
    date: str
    project: str | None
    heading: str
    text: str


class RecallResult(TypedDict):
    context: str
    results: list[PassageHit]


class DeleteResult(TypedDict):
    path: str
    deleted: bool


class MoveResult(TypedDict):
    source: str
    destination: str
    moved: bool


class Version(TypedDict):
    version_number: int
    version_id: str
    size_bytes: int
    content_hash: str
    created_by: str
    created_at: str
    source: str | None
    path: str


class HistoryResult(TypedDict):
    path: str
    total: int
    versions: list[Version]
    deleted: bool


class DiffResult(TypedDict):
    path: str
    version_a: int
    version_b: int
    diff: str
    has_changes: bool


class PurgeResult(TypedDict):
    paths: list[str]
    versions: int
    purged: bool
