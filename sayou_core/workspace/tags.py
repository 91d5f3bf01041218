"""Stating, removing and following relations between tags."""

from __future__ import annotations

from sayou_core.errors import InvalidInputError
from sayou_core.search.ranking import tag_graph
from sayou_core.store.change import TAG, canonical
from sayou_core.text.fields import tag_key
from sayou_core.workspace import arguments
from sayou_core.workspace.core import Workspace, operation
from sayou_core.workspace.results import RelatedTag, TagGraphStatus, TagLinkResult


@operation
def link(
    ws: Workspace, source: str, target: str, relation: str, weight: float | None = None
) -> TagLinkResult:
    keys = _both_ways(source, target, relation)
    default = tag_graph.RELATIONS[relation]
    weight = default.weight if weight is None else weight
    if not 0 < weight <= 1:
        raise InvalidInputError(f"The weight is {weight}. Give one above 0, and at most 1.")
    # A weight that the user chose applies both ways. Otherwise each way has its own default.
    back = tag_graph.RELATIONS[default.inverse].weight if weight == default.weight else weight
    with ws.writing():
        for key, value in zip(keys, (weight, back), strict=True):
            data, head = canonical({"weight": value}).encode(), ws.history.current(key, TAG)
            if not head or ws.history.read(head) != data:
                ws.history.put(key, data, ws.stamp(), kind=TAG)
    return TagLinkResult(
        status="linked", source=source, target=target, relation=relation, weight=weight
    )


@operation
def unlink(ws: Workspace, source: str, target: str, relation: str) -> TagLinkResult:
    with ws.writing():
        present = [
            key for key in _both_ways(source, target, relation) if ws.history.current(key, TAG)
        ]
        for key in present:
            ws.history.put(key, None, ws.stamp(), kind=TAG)
    status = "unlinked" if present else "not_found"
    return TagLinkResult(status=status, source=source, target=target, relation=relation)


@operation
def expand(
    ws: Workspace, seeds: list[str], depth: int, min_score: float, limit: int
) -> list[RelatedTag]:
    with ws.searching() as index:
        seeds = [arguments.text("tag", seed) for seed in seeds]
        found = tag_graph.expand(index, seeds, depth=depth, min_score=min_score, limit=limit)
    return [RelatedTag(tag=each.tag, depth=each.depth, score=each.score) for each in found]


@operation
def status(ws: Workspace) -> TagGraphStatus:
    """Counts the tags and their relations. A relation is two edges, one in each direction."""
    with ws.searching() as index:
        nodes, explicit, automatic = index.db.execute(
            "SELECT (SELECT count(*) FROM"
            "  (SELECT value FROM fields WHERE key = 'tags' UNION SELECT source FROM relations)),"
            " (SELECT count(*) FROM relations),"
            " (SELECT count(*) FROM (SELECT DISTINCT a.value, b.value FROM fields a"
            "  CROSS JOIN fields b INDEXED BY fields_by_note ON b.note = a.note"
            "  WHERE a.key = 'tags' AND b.key = 'tags' AND a.value != b.value))"
        ).fetchone()
    return TagGraphStatus(
        nodes=nodes, edges=explicit + automatic, explicit_edges=explicit, memory_edges=automatic
    )


def _both_ways(source: str, target: str, relation: str) -> tuple[str, str]:
    """The keys under which history stores the relation and its inverse."""
    if relation not in tag_graph.RELATIONS:
        raise InvalidInputError(
            f"{relation} cannot be set. Use one of {', '.join(tag_graph.RELATIONS)}."
        )
    a, b = (tag_key(arguments.text("tag", tag)) for tag in (source, target))
    if not (a and b) or a == b or max(len(a), len(b)) > 200:
        raise InvalidInputError("Give two different tags, of 1 to 200 characters each.")
    return canonical([a, b, relation]), canonical([b, a, tag_graph.RELATIONS[relation].inverse])
