"""The typed dicts that a `Workspace` returns."""

from sayou_core.workspace.results import (
    DeleteResult,
    DiffResult,
    FileEntry,
    HistoryResult,
    ListResult,
    PassageHit,
    ReadResult,
    RecallResult,
    SearchHit,
    SearchResult,
    Section,
    Version,
    WriteResult,
)

__all__ = [
    "DeleteResult",
    "DiffResult",
    "FileEntry",
    "HistoryResult",
    "ListResult",
    "PassageHit",
    "ReadResult",
    "RecallResult",
    "SearchHit",
    "SearchResult",
    "Section",
    "Version",
    "WriteResult",
]
