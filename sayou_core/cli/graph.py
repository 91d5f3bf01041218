"""`sayou graph …`"""

from __future__ import annotations

import sys

import click

from sayou_core.cli import common
from sayou_core.cli.common import json_option, with_workspace
from sayou_core.search.ranking import tag_graph, weights
from sayou_core.system import projects
from sayou_core.workspace import graph, tags
from sayou_core.workspace.core import Workspace

_relation = click.option(
    "-r",
    "--relation",
    type=click.Choice(list(tag_graph.RELATIONS), case_sensitive=False),
    default="RELATED_TO",
    show_default=True,
)


@click.group()
def graph_group() -> None:
    """Follow the links between notes, and relate tags."""


@graph_group.command()
@click.argument("name", metavar="ID")
@click.option("-d", "--depth", type=click.IntRange(1), default=1, show_default=True)
@json_option
@with_workspace
def show(ws: Workspace, name: str, depth: int, as_json: bool) -> None:
    """Follow the links to and from the note with this id or path."""
    found = graph.neighbours(ws, name, depth=depth, near=projects.here(ws.settings.home))
    common.report(found, as_json, "\n".join(graph.as_lines(found)))


@graph_group.command()
@click.argument("source")
@click.argument("target")
@_relation
@click.option("-w", "--weight", type=float, help="Above 0, at most 1. Each relation has a default.")
@json_option
@common.workspace_options("--workspace")
def link(
    ws: Workspace, source: str, target: str, relation: str, weight: float | None, as_json: bool
) -> None:
    """Say that SOURCE has a relation to TARGET."""
    result = tags.link(ws, source, target, relation, weight)
    common.report(result, as_json, f"{source} {relation} {target}")


@graph_group.command()
@click.argument("source")
@click.argument("target")
@_relation
@json_option
@with_workspace
def unlink(ws: Workspace, source: str, target: str, relation: str, as_json: bool) -> None:
    """Remove a relation."""
    result = tags.unlink(ws, source, target, relation)
    is_missing = result["status"] == "not_found"
    common.report(
        result,
        as_json,
        f"There is no such {relation}; see --relation." if is_missing else "Removed.",
    )
    sys.exit(int(is_missing))


@graph_group.command()
@click.argument("seeds", metavar="TAGS", nargs=-1, required=True)
@click.option("-d", "--depth", type=click.IntRange(1, 3), default=2, show_default=True)
@click.option(
    "--min-score", type=click.FloatRange(0, 1), default=weights.MIN_TAG_SCORE, show_default=True
)
@click.option("-n", "--limit", type=click.IntRange(1, 100), default=32, show_default=True)
@json_option
@with_workspace
def expand(
    ws: Workspace, seeds: tuple[str, ...], depth: int, min_score: float, limit: int, as_json: bool
) -> None:
    """List the tags that a search for TAGS also reaches."""
    words = " ".join(seeds).replace(",", " ").split()
    found = tags.expand(ws, [*seeds, *words], depth, min_score, limit)
    common.tabulate(
        found,
        as_json,
        ("Tag", "Depth", "Score"),
        [(t["tag"], t["depth"], t["score"]) for t in found],
    )


@graph_group.command()
@json_option
@with_workspace
def status(ws: Workspace, as_json: bool) -> None:
    """Count the tags and their relations."""
    found = tags.status(ws)
    row = (found["nodes"], found["edges"], found["explicit_edges"], found["memory_edges"])
    common.tabulate(found, as_json, ("Tags", "Edges", "Stated", "From use together"), [row])
