"""Intervals and paired tests by resampling. Seeded, so the same records give the same report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np

ALPHA = 0.05
_ROUNDS = 10_000
_EXACT_UP_TO = 13  # differences; 2 ** 13 is under _ROUNDS


def estimate(values: Sequence[float], alpha: float = ALPHA) -> dict[str, Any]:
    """The mean and its percentile bootstrap interval. One value has no interval."""
    interval = None
    if len(values) > 1:
        means = np.random.default_rng(0).choice(values, (_ROUNDS, len(values))).mean(axis=1)
        interval = np.quantile(means, [alpha / 2, 1 - alpha / 2]).tolist()
    return {"n": len(values), "mean": float(np.mean(values)), "interval": interval}


def p_value(differences: Sequence[float]) -> float:
    """Two-sided: how often the sum is as far from zero when each sign is left to chance."""
    sizes = np.array([difference for difference in differences if difference])
    if len(sizes) <= _EXACT_UP_TO:
        signs = np.array(list(product((-1, 1), repeat=len(sizes))))
    else:
        signs = np.random.default_rng(0).choice((-1, 1), (_ROUNDS, len(sizes)))
        signs[0] = 1  # what was observed is one of the cases, so p is never zero
    return float(np.mean(np.abs(signs @ sizes) >= abs(sizes.sum()) - 1e-9))


def compare(scores: Mapping[str, Mapping[str, float]]) -> list[dict[str, Any]]:
    """Each pair of adapters, over the questions that both have a score for.

    Both the p-values and the intervals are Bonferroni-corrected for the number of pairs.
    """
    pairs = {
        (a, b): [scores[a][q] - scores[b][q] for q in sorted(shared)]
        for a, b in combinations(scores, 2)
        if (shared := scores[a].keys() & scores[b].keys())
    }
    return [
        {
            "adapters": list(pair),
            **estimate(differences, ALPHA / len(pairs)),
            "p": (p := p_value(differences)),
            "p_corrected": min(p * len(pairs), 1.0),
        }
        for pair, differences in pairs.items()
    ]
