"""sayou, through its public library."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path
from unittest.mock import patch

from benchmarks.errors import CallError
from benchmarks.samb import Conversation
from sayou import Workspace


class Sayou:
    def __init__(self, home: Path, embedding_provider: str) -> None:
        # Any other setting of the user's could send these notes to a real store.
        env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("SAYOU_") or name.startswith("SAYOU_EMBEDDING_")
        }
        env |= {"SAYOU_HOME": str(home), "SAYOU_EMBEDDING_PROVIDER": embedding_provider}
        with patch.dict(os.environ, env, clear=True):
            self._workspace = Workspace()
        self._embeds = bool(embedding_provider)
        self._loop = asyncio.Runner()

    def store(self, conversations: Sequence[Conversation]) -> None:
        for each in conversations:
            self._loop.run(self._workspace.write(each.path, each.note))
        if self._embeds:
            done = self._loop.run(self._workspace.reindex_embeddings())
            _refuse([done["error"]] if "error" in done else [])

    def recall(self, query: str, budget: int) -> str:
        found = self._loop.run(self._workspace.recall(query, token_budget=budget))
        _refuse(found.get("warnings", []))
        return found["context"]

    def rank(self, query: str) -> list[str]:
        found = self._loop.run(self._workspace.search(query=query))
        _refuse(found.get("warnings", []))
        return [hit["path"] for hit in found["results"]]

    def close(self) -> None:
        with self._loop:
            self._loop.run(self._workspace.close())


def _refuse(warnings: list[str]) -> None:
    """A search that fell back to words is not the one being measured."""
    if warnings:
        raise CallError(" ".join(warnings))
