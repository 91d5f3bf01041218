"""Links between notes: those written in a note's text, and those added with `add`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from sayou_core.errors import InvalidInputError
from sayou_core.search import catalog
from sayou_core.search.catalog import Scope
from sayou_core.search.link_graph import Arc, LinkGraph, added
from sayou_core.store.change import LINK, canonical
from sayou_core.text import paths
from sayou_core.text.links import REFERENCE, TYPES
from sayou_core.workspace import arguments, lookup
from sayou_core.workspace.core import Workspace, operation
from sayou_core.workspace.record_results import LinkedNote, NeighboursResult
from sayou_core.workspace.results import (
    AddLinkResult,
    Connections,
    Edge,
    GraphResult,
    Link,
    LinksResult,
    RemoveLinkResult,
    TraverseResult,
)

MAX_NODES = 1000


@operation
def links(ws: Workspace, path: str) -> LinksResult:
    path = lookup.current(ws, path).key
    with ws.searching() as index:
        found = _listed(LinkGraph(index, ws.history).touching(path))
    return LinksResult(
        path=path,
        outgoing=[link for link in found if link["source_path"] == path],
        incoming=[link for link in found if link["target_path"] == path],
    )


@operation
def add(
    ws: Workspace, source: str, target: str, link_type: str = REFERENCE, context: str | None = None
) -> AddLinkResult:
    """Link two files without editing either. The target need not exist yet."""
    source, target = lookup.current(ws, source).key, paths.file_path(target)
    key = source, target, _checked(link_type)
    data = canonical({"context": context and arguments.text("context", context)}).encode()
    with ws.writing():
        same = [change for change, arc in added(ws.history) if link_key(arc) == key]
        if not same or (context and ws.history.read(same[0]) != data):
            for change in same:
                ws.history.put(change.key, None, ws.stamp(), kind=LINK)
            ws.history.put(canonical(key), data, ws.stamp(), kind=LINK)
    return AddLinkResult(
        source_path=source, target_path=target, link_type=link_type, created=not same
    )


@operation
def remove(ws: Workspace, source: str, target: str, link_type: str = REFERENCE) -> RemoveLinkResult:
    """Remove a link made by `add`. A link written in a note is removed by editing the note."""
    source, target = paths.file_path(source), paths.file_path(target)
    key = source, target, _checked(link_type)
    with ws.writing():
        same = [change for change, arc in added(ws.history) if link_key(arc) == key]
        for change in same:
            ws.history.put(change.key, None, ws.stamp(), kind=LINK)
    return RemoveLinkResult(
        source_path=source, target_path=target, link_type=link_type, deleted=bool(same)
    )


@operation
def traverse(ws: Workspace, path: str, *, depth: int = 1) -> TraverseResult:
    """The files within `depth` links of `path`, breadth first and in both directions."""
    start = lookup.current(ws, path).key
    nodes, frontier = {start: None}, [start]
    edges: dict[tuple[str, str, str], Edge] = {}
    with ws.searching() as index:
        graph = LinkGraph(index, ws.history)
        for _ in range(min(arguments.whole_number("depth", depth, 0), MAX_NODES)):
            known = len(nodes)
            for link in (link for node in frontier for link in _listed(graph.touching(node))):
                source, target, kind = link["source_path"], link["target_path"], link["link_type"]
                if len(nodes) < MAX_NODES or (source in nodes and target in nodes):
                    nodes |= {source: None, target: None}
                    edges[source, target, kind] = Edge(
                        source=source,
                        target=target,
                        link_type=kind,
                        auto_detected=link["auto_detected"],
                    )
            frontier = list(nodes)[known:]
    return TraverseResult(
        start=start,
        depth=depth,
        nodes=list(nodes),
        edges=list(edges.values()),
        node_count=len(nodes),
        edge_count=len(edges),
        truncated=len(nodes) >= MAX_NODES,
    )


@operation
def neighbours(
    ws: Workspace, name: str, *, depth: int = 1, near: str | None = None
) -> NeighboursResult:
    """Like `traverse`, but from an id or a path, and with each note's opening text.

    A link's target that does not exist appears in the edges but not in the nodes.
    """
    found = traverse(ws, lookup.note(ws, name, near).path, depth=depth)
    scope = Scope().at(*found["nodes"])
    with ws.searching() as index:
        notes = {note.path: note for note in catalog.notes(index, scope)}
        valid = {note.path for note in catalog.notes(index, scope.valid())}
    nodes = [
        LinkedNote(id=n.ident, path=path, text=n.gist or n.title, standing=path in valid)
        for path in found["nodes"]
        if (n := notes.get(path))
    ]
    return NeighboursResult(
        start=found["start"], nodes=nodes, edges=found["edges"], truncated=found["truncated"]
    )


def as_lines(found: NeighboursResult) -> list[str]:
    names = {node["path"]: node["id"] or node["path"] for node in found["nodes"]}
    lines = [
        f"- `{names[node['path']]}` {node['text']}"
        + ("" if node["standing"] else " [no longer holds]")
        for node in found["nodes"]
    ]
    for edge in found["edges"]:
        target = names.get(edge["target"]) or f"{paths.stem(edge['target'])} (missing)"
        lines.append(f"{names.get(edge['source'])} -> {target} ({edge['link_type']})")
    return lines


@operation
def everything(ws: Workspace) -> list[Link]:
    with ws.searching() as index:
        return _listed(LinkGraph(index, ws.history).everything())


@operation
def graph(ws: Workspace) -> GraphResult:
    found = everything(ws)
    degree = Counter(path for link in found for path in {link["source_path"], link["target_path"]})
    return GraphResult(
        total_links=len(found),
        link_types=dict(Counter(link["link_type"] for link in found)),
        most_connected=[Connections(path=p, connections=n) for p, n in degree.most_common(10)],
    )


def _listed(arcs: Iterable[Arc]) -> list[Link]:
    """The links without duplicates: added ones first, then written ones by their note's path."""
    found: dict[tuple[str, str, str], Arc] = {}
    for arc in sorted(arcs, key=lambda arc: (arc.is_written, arc.source)):
        found.setdefault(link_key(arc), arc)
    return [
        Link(
            source_path=arc.source,
            target_path=arc.target,
            link_type=arc.type,
            auto_detected=arc.is_written,
            context=arc.context,
            created_by=arc.author,
        )
        for arc in found.values()
    ]


def link_key(arc: Arc) -> tuple[str, str, str]:
    """Two links are the same if they have the same source, target and type."""
    return arc.source, arc.target, arc.type


def _checked(link_type: str) -> str:
    if link_type not in TYPES:
        raise InvalidInputError(f"{link_type!r} is no link type. Use one of {', '.join(TYPES)}.")
    return link_type
