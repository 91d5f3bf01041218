"""The library, the command and the tools put the same notes in the same order."""

import re

import mcp
import pytest

from sayou import Workspace
from sayou_core.mcp import server
from sayou_core.workspace import write

pytestmark = pytest.mark.anyio
OTHER = "projects/other/notes/queue.md"


def paths(found):
    return [hit["path"] for hit in found["results"]]


async def rankings(library):
    return {
        "search": paths(await library.search(query="zebra")),
        "recall": paths(await library.recall("zebra")),
        "chunks": paths(await library.search_chunks("zebra")),
        "semantic": paths(await library.semantic_search("zebra")),
    }


@pytest.fixture
def ours(ws, folder, repo, monkeypatch):
    """The path of this project's note. Another project's note matches slightly better."""
    monkeypatch.chdir(repo)
    write.write(ws, f"{folder}/notes/queue.md", "The zebra queue is drained nightly by cron.")
    write.write(ws, OTHER, "The zebra queue is full.")
    return f"{folder}/notes/queue.md"


async def test_every_face_favours_the_current_project(ours, ws, sayou):
    async with Workspace() as library:
        orders = await rankings(library)
    orders["file search"] = paths(sayou.json("file", "search", "-q", "zebra"))
    orders["recall command"] = paths(sayou.json("recall", "zebra"))
    async with mcp.Client(server.create(lambda: ws)) as client:
        for tool, options in (
            ("memory_recall", {}),
            ("workspace_search", {}),
            ("workspace_search", {"chunk_level": True}),
            ("workspace_semantic_search", {}),
        ):
            answer = await client.call_tool(tool, {"query": "zebra", **options})
            orders[f"{tool} {options}"] = re.findall(r"projects/\S+\.md", answer.content[0].text)
    assert orders == {face: [ours, OTHER] for face in orders}


async def test_a_search_does_not_register_the_project(ours, home):
    async with Workspace() as library:
        await rankings(library)
    assert not (home / "projects.json").exists()


@pytest.mark.parametrize("fault", ["damaged registry", "bad name", "deleted folder"])
async def test_a_search_goes_on_when_the_project_cannot_be_found(
    fault, ours, home, repo, monkeypatch, caplog
):
    async with Workspace() as library:
        if fault == "damaged registry":
            (home / "projects.json").write_text("{")
        elif fault == "bad name":
            monkeypatch.setenv("SAYOU_PROJECT", "a/b")
        else:
            (repo / "gone").mkdir()
            monkeypatch.chdir(repo / "gone")
            (repo / "gone").rmdir()
        orders = await rankings(library)
    assert orders == {method: [OTHER, ours] for method in orders}
    assert "No project is favoured" in caplog.text
