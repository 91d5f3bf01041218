"""The memories that can be compared. Each is made empty, filled once, asked, and thrown away."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from benchmarks.samb import Conversation


class Memory(Protocol):
    def store(self, conversations: Sequence[Conversation]) -> None:
        """Returns once all of them can be found."""

    def recall(self, query: str, budget: int) -> str:
        """What it would put in front of a model, within `budget` tokens."""

    def rank(self, query: str) -> list[str] | None:
        """The paths of the best conversations, or None if it does not keep track of them."""

    def close(self) -> None: ...
