"""The graph's page, and what its script asks for."""

from __future__ import annotations

from starlette.responses import Response

from sayou_core.search import tag_graph
from sayou_core.web.visit import Visit
from sayou_core.workspace import tags as tagging
from sayou_core.workspace.console import browse, pictures


def page(visit: Visit) -> Response:
    return visit.page(
        "graph",
        of="tags" if visit.text("of") == "tags" else "links",
        focus=visit.text("focus"),
        project=visit.text("project"),
        projects=[name for name, _ in browse.projects(visit.ws)],
        relations=sorted(tag_graph.RELATIONS, key=lambda name: tag_graph.RELATIONS[name].weight),
    )


def picture(visit: Visit) -> Response:
    if visit.text("of") == "tags":
        return visit.json(pictures.of_tags(visit.ws, visit.text("focus")))
    return visit.json(pictures.of_links(visit.ws, visit.text("project"), visit.text("focus")))


def relate(visit: Visit) -> Response:
    source, target, relation = map(visit.text, ("source", "target", "relation"))
    return visit.json(tagging.link(visit.ws, source, target, relation))


def unrelate(visit: Visit) -> Response:
    return visit.json(tagging.unlink(visit.ws, *map(visit.text, ("source", "target", "relation"))))
