"""The library's one class."""

from __future__ import annotations

from asyncio import to_thread
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Self

from sayou import types
from sayou_core.system import settings
from sayou_core.workspace import core, finding, listing, reading, versions, writing


class Workspace:
    """A folder of notes with their whole history, under `SAYOU_HOME`.

    Use it with `async with`, or call `close()`; the first call opens it. Several tasks, threads
    and processes may use one workspace at once.

    Any method may raise `InvalidInputError` (`AccessDeniedError` for a path that leaves the
    workspace) and `StoreError`. One that takes a file's path may raise `FileNotFoundError`.
    """

    def __init__(
        self,
        slug: str | None = None,
        *,
        org_id: str | None = None,
        user_id: str | None = None,
        source: str | None = None,
    ) -> None:
        """Arguments outrank the settings. `source` labels the changes made through this object."""
        chosen = settings.load(workspace=slug, org_id=org_id, user_id=user_id)
        self._core = core.Workspace(chosen, source=source)

    async def __aenter__(self) -> Self:
        return await self.open()

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def open(self) -> Self:
        await to_thread(core.ensure_open, self._core)
        return self

    async def close(self) -> None:
        await to_thread(self._core.close)

    async def write(
        self,
        path: str,
        content: str | bytes,
        *,
        source: str | None = None,
        content_type: str | None = None,
    ) -> types.WriteResult:
        """Create the file or add a version, durably. The same bytes again make no version."""
        return await to_thread(
            writing.write, self._core, path, content, source=source, content_type=content_type
        )

    async def read(
        self, path: str, *, token_budget: int | None = 4000, version: int | None = None
    ) -> types.ReadResult:
        """The file, or its opening and an outline if it is over budget. None means no budget."""
        return await to_thread(
            reading.read, self._core, path, token_budget=token_budget, version=version
        )

    async def list(self, path: str = "/", *, recursive: bool = False) -> types.ListResult:
        """The files and subfolders of a folder."""
        return await to_thread(listing.list_folder, self._core, path, recursive=recursive)

    async def search(
        self,
        *,
        query: str | None = None,
        filters: Mapping[str, Any] | None = None,
        path_pattern: str | None = None,
        limit: int = 20,
    ) -> types.SearchResult:
        """Notes ranked for `query`, or newest first without one. `filters` match frontmatter."""
        return await to_thread(
            finding.search,
            self._core,
            query=query,
            filters=filters,
            path_pattern=path_pattern,
            limit=limit,
        )

    async def recall(
        self,
        query: str,
        *,
        token_budget: int = 1000,
        project: str | None = None,
        tags: Sequence[str] | None = None,
        as_of: str | date | None = None,
    ) -> types.RecallResult:
        """The best passages for `query`, quoted within the budget.

        `project` keeps to that project and shared notes, `tags` to notes with any of those tags,
        and `as_of` to the notes as they stood at a time, or at the end of a day.
        """
        return await to_thread(
            finding.recall,
            self._core,
            query,
            token_budget=token_budget,
            project=project,
            tags=tags,
            as_of=as_of,
        )

    async def delete(self, path: str, *, source: str | None = None) -> types.DeleteResult:
        """Remove the file. Its versions stay readable."""
        return await to_thread(writing.delete, self._core, path, source=source)

    async def history(self, path: str, *, limit: int = 20) -> types.HistoryResult:
        """The file's versions, newest first, even if it is deleted."""
        return await to_thread(versions.history, self._core, path, limit=limit)

    async def diff(self, path: str, version_a: int, version_b: int) -> types.DiffResult:
        """A unified diff between two versions."""
        return await to_thread(versions.diff, self._core, path, version_a, version_b)
