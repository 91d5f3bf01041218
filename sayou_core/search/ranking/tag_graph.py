"""The graph of tags: relations that the user states, and tags that are used together."""

import json
import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from sayou_core.search.index import Index
from sayou_core.search.ranking import weights
from sayou_core.text.fields import tag_key


class Relation(NamedTuple):
    weight: float
    last_hop: int  # It is followed only within this many steps of the starting tag.
    inverse: str


CO_OCCURS = "CO_OCCURS"
RELATIONS = {
    "SAME_AS": Relation(weights.SAME_TAG, 2, "SAME_AS"),
    "ALIAS_OF": Relation(weights.SAME_TAG, 2, "ALIAS_OF"),
    "PARENT_OF": Relation(weights.PARENT_TO_CHILD_TAG, 2, "CHILD_OF"),
    "CHILD_OF": Relation(weights.CHILD_TO_PARENT_TAG, 2, "PARENT_OF"),
    "RELATED_TO": Relation(weights.RELATED_TAG, 1, "RELATED_TO"),
}


class Expansion(NamedTuple):
    """A tag that was reached from another, in `depth` steps."""

    tag: str
    depth: int
    score: float
    is_explicit: bool  # The last step was a stated relation, not two tags being used together.


def expand(
    index: Index,
    seeds: Iterable[str],
    *,
    depth: int = weights.TAG_MAX_DEPTH,
    min_score: float = weights.MIN_TAG_SCORE,
    limit: int = weights.TAG_MAX_RESULTS,
) -> list[Expansion]:
    """The tags near `seeds`, best first. A score is the product of the weights along the path."""
    start = {tag_key(seed) for seed in seeds}
    best: dict[str, Expansion] = {}
    frontier, steps = dict.fromkeys(sorted(start), 1.0), 0
    for hop in range(1, depth + 1):
        reached = {}
        for source, source_score in frontier.items():
            edges = list(_stated(index, source, hop))
            if hop == 1 and min_score <= weights.CO_OCCURRENCE_MAX:
                edges += _used_together(index, source)
            for edge in edges[: max(weights.TAG_MAX_STEPS - steps, 0)]:
                tag, score = edge.tag, round(source_score * edge.score, 4)
                is_better = tag not in best or score > best[tag].score
                if tag not in start and score >= min_score and is_better:
                    best[tag], reached[tag] = edge._replace(score=score), score
            steps += len(edges)
        frontier = reached
    return sorted(best.values(), key=lambda found: (-found.score, found.depth, found.tag))[:limit]


def named_in(index: Index, text: str) -> list[str]:
    """The known tags among the words, and pairs of adjacent words, of `text`."""
    typed = text.split()[: weights.TAG_MAX_QUERY_WORDS]
    words = [tag_key(word.strip("\"'`,.;:!?()[]")) for word in typed]
    candidates = [*words, *map(" ".join, pairwise(words))]
    rows = index.db.execute(
        "SELECT DISTINCT j.value FROM json_each(?) j"
        " WHERE EXISTS (SELECT 1 FROM relations WHERE source = j.value)"
        " OR EXISTS (SELECT 1 FROM fields f WHERE f.key = 'tags' AND f.value = j.value)",
        (json.dumps(candidates),),
    )
    return [tag for (tag,) in rows]


def notes_with(index: Index, tag: str, limit: int) -> list[int]:
    """The ids of the newest notes that carry the tag."""
    query = "SELECT note FROM fields WHERE key = 'tags' AND value = ? ORDER BY note DESC LIMIT ?"
    return [note_id for (note_id,) in index.db.execute(query, (tag, limit))]


def _stated(index: Index, source: str, hop: int) -> Iterator[Expansion]:
    """The tags one stated relation away from `source`, each scored by that relation alone."""
    allowed = {name for name, relation in RELATIONS.items() if hop <= relation.last_hop}
    query = "SELECT target, relation, weight FROM relations WHERE source = ?"
    for target, relation, weight in index.db.execute(query, (source,)):
        if relation in allowed:
            yield Expansion(target, hop, weight, is_explicit=True)


def _used_together(index: Index, source: str) -> Iterator[Expansion]:
    """The tags that share a note with `source`, each scored by how many notes they share."""
    rows = index.db.execute(
        "SELECT f.value, count(*) FROM json_each(?) j CROSS JOIN fields f INDEXED BY fields_by_note"
        " ON f.note = j.value WHERE f.key = 'tags' GROUP BY 1",
        (json.dumps(notes_with(index, source, weights.CO_OCCURRENCE_SAMPLE_NOTES)),),
    )
    for tag, shared in rows:
        weight = weights.CO_OCCURRENCE_BASE + weights.CO_OCCURRENCE_GROWTH * math.log2(shared + 1)
        yield Expansion(tag, 1, min(weight, weights.CO_OCCURRENCE_MAX), is_explicit=False)
