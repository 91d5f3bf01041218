"""The graph of tags: relations that the user states, and tags that are used together."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from sayou_core.search.index import Index
from sayou_core.text.fields import tag_key


class Relation(NamedTuple):
    weight: float
    last_hop: int  # the furthest step of a path at which it may be followed
    inverse: str


CO_OCCURS = "CO_OCCURS"
RELATIONS = {
    "SAME_AS": Relation(1.0, 2, "SAME_AS"),
    "ALIAS_OF": Relation(1.0, 2, "ALIAS_OF"),
    "PARENT_OF": Relation(0.8, 2, "CHILD_OF"),
    "CHILD_OF": Relation(0.75, 2, "PARENT_OF"),
    "RELATED_TO": Relation(0.6, 1, "RELATED_TO"),
}
MIN_SCORE = 0.2
_MAX_CO_OCCURS = 0.55
_MAX_STEPS = 5000
_SAMPLE = 300  # notes of a tag that are looked at; the weight is at its cap long before


class Expansion(NamedTuple):
    tag: str
    depth: int
    score: float
    is_explicit: bool


def expand(
    index: Index,
    seeds: Iterable[str],
    *,
    depth: int = 2,
    min_score: float = MIN_SCORE,
    limit: int = 32,
) -> list[Expansion]:
    """The tags near `seeds`, best first. Weights multiply along a path."""
    start = {tag_key(seed) for seed in seeds}
    best: dict[str, Expansion] = {}
    frontier, steps = dict.fromkeys(sorted(start), 1.0), 0
    for hop in range(1, depth + 1):
        reached = {}
        for source, score in frontier.items():
            edges = _explicit(index, source, hop)
            if hop == 1 and min_score <= _MAX_CO_OCCURS:
                edges += _co_occurring(index, source)
            for tag, weight, is_explicit in edges[: max(_MAX_STEPS - steps, 0)]:
                new = round(score * weight, 4)
                if (
                    tag not in start
                    and new >= min_score
                    and (tag not in best or new > best[tag].score)
                ):
                    best[tag], reached[tag] = Expansion(tag, hop, new, is_explicit), new
            steps += len(edges)
        frontier = reached
    return sorted(best.values(), key=lambda found: (-found.score, found.depth, found.tag))[:limit]


def named_in(index: Index, text: str) -> list[str]:
    """The known tags among the words, and pairs of words, of `text`."""
    words = [tag_key(word.strip("\"'`,.;:!?()[]")) for word in text.split()[:200]]
    candidates = [*words, *map(" ".join, pairwise(words))]
    rows = index.db.execute(
        "SELECT DISTINCT j.value FROM json_each(?) j"
        " WHERE EXISTS (SELECT 1 FROM relations WHERE source = j.value)"
        " OR EXISTS (SELECT 1 FROM fields f WHERE f.key = 'tags' AND f.value = j.value)",
        (json.dumps(candidates),),
    )
    return [tag for (tag,) in rows]


def notes_with(index: Index, tag: str, limit: int) -> list[int]:
    query = "SELECT note FROM fields WHERE key = 'tags' AND value = ? ORDER BY note DESC LIMIT ?"
    return [note for (note,) in index.db.execute(query, (tag, limit))]


def _explicit(index: Index, source: str, hop: int) -> list[tuple[str, float, bool]]:
    rows = index.db.execute(
        "SELECT target, relation, weight FROM relations WHERE source = ?", (source,)
    )
    allowed = {name for name, relation in RELATIONS.items() if hop <= relation.last_hop}
    return [(target, weight, True) for target, relation, weight in rows if relation in allowed]


def _co_occurring(index: Index, source: str) -> list[tuple[str, float, bool]]:
    rows = index.db.execute(
        "SELECT f.value, count(*) FROM json_each(?) j CROSS JOIN fields f INDEXED BY fields_by_note"
        " ON f.note = j.value WHERE f.key = 'tags' GROUP BY 1",
        (json.dumps(notes_with(index, source, _SAMPLE)),),
    )
    return [(tag, min(_MAX_CO_OCCURS, 0.25 + 0.05 * math.log2(n + 1)), False) for tag, n in rows]
