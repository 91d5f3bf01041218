"""The retrieval figures of one question, as docs/benchmarks.md defines them."""

from __future__ import annotations

import re
import statistics
from collections.abc import Sequence
from typing import Any

NAMES = ("hit@1", "R@5", "in@1000")
BUDGET = 1000
CHARS_PER_TOKEN = 4


def measure(
    question: dict[str, Any], ranked: Sequence[str] | None, context: str
) -> dict[str, float]:
    """`ranked` is the paths that a search returned, or None if the memory tested gives none."""
    figures = {}
    if ranked is not None:
        right = set(question["notes"])
        figures["hit@1"] = float(not right.isdisjoint(ranked[:1]))
        figures["R@5"] = len(right.intersection(ranked[:5])) / len(right)
    return figures | {"in@1000": _quoted(question, context[: BUDGET * CHARS_PER_TOKEN])}


def _quoted(question: dict[str, Any], context: str) -> float:
    """The share of the question's evidence, as sentences or else as words, that `context` has."""
    if sentences := question.get("evidence"):
        flat = " ".join(context.split())
        return statistics.fmean(sentence in flat for sentence in sentences)
    words = set(re.findall(r"[a-z0-9]+", context.lower()))
    return statistics.fmean(term in words for term in question["terms"])
