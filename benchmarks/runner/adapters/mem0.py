"""mem0's open-source library: a model extracts facts, which go into a local Qdrant."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from benchmarks.errors import CallError, SetupError
from benchmarks.figures import CHARS_PER_TOKEN
from benchmarks.samb import Conversation

_USER = "samb"
_MOST = 50  # enough facts to fill the budget


class Mem0:
    def __init__(self, home: Path, model: str) -> None:
        # The first two are read at import. The others would outrank OPENAI_BASE_URL.
        os.environ.update(MEM0_TELEMETRY="false", MEM0_DIR=str(home))
        for name in ("OPENROUTER_API_KEY", "OPENAI_API_BASE"):
            os.environ.pop(name, None)
        from mem0 import Memory
        from mem0.memory import telemetry

        if telemetry.MEM0_TELEMETRY:
            raise SetupError("mem0 was imported with its telemetry on. Set MEM0_TELEMETRY=false.")
        home.mkdir(parents=True, exist_ok=True)
        self._memory = Memory.from_config(
            {
                "llm": {"provider": "openai", "config": {"model": model}},
                "vector_store": {"provider": "qdrant", "config": {"path": str(home / "vectors")}},
                "history_db_path": str(home / "history.db"),
            }
        )

    def store(self, conversations: Sequence[Conversation]) -> None:
        for each in conversations:
            messages = [{"role": role, "content": content} for role, content in each.messages]
            label = each.path
            if each.when:  # only the hosted service takes a time
                label += f" · {each.when:%Y-%m-%d}"
                messages.insert(0, {"role": "system", "content": f"It is {each.when:%F %R}."})
            with _raising_what_is_logged():
                metadata = {"path": each.path, "label": label}
                self._memory.add(messages, user_id=_USER, metadata=metadata)

    def recall(self, query: str, budget: int) -> str:
        lines = [f"[{fact['metadata']['label']}] {fact['memory']}" for fact in self._search(query)]
        return "\n".join(lines)[: budget * CHARS_PER_TOKEN]

    def rank(self, query: str) -> list[str]:
        return list(dict.fromkeys(fact["metadata"]["path"] for fact in self._search(query)))

    def close(self) -> None:
        for part in (self._memory.llm, self._memory.embedding_model, self._memory.vector_store):
            part.client.close()
        self._memory.close()

    def _search(self, query: str) -> list[dict[str, Any]]:
        with _raising_what_is_logged():
            found = self._memory.search(query, filters={"user_id": _USER}, top_k=_MOST)
        return list(found["results"])


@contextmanager
def _raising_what_is_logged() -> Iterator[None]:
    """mem0 only logs an extraction that it cannot parse or embed, and goes on without it."""
    logger, handler = logging.getLogger("mem0.memory.main"), BufferingHandler(capacity=10_000)
    handler.setLevel(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
    if handler.buffer:
        raise CallError(f"mem0: {handler.buffer[0].getMessage()}")
