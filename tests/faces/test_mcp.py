import json

import anyio
import mcp
import pytest

from sayou_core.mcp import manifest, server, tools
from sayou_core.text import tokens
from tests.support.plugin import StdioClient

pytestmark = pytest.mark.anyio


@pytest.fixture
async def call(ws):
    async with mcp.Client(server.create(lambda: ws)) as client:

        async def call(tool, /, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.structured_content is None
            return ("ERROR: " if result.is_error else "") + result.content[0].text

        yield call


def test_every_listed_tool_has_a_handler_and_the_list_is_small():
    assert [tool["name"] for tool in manifest.TOOLS] == list(tools.HANDLERS)
    assert len(json.dumps(manifest.TOOLS)) < 9000


async def test_each_tool(call):
    first = "---\ntype: decision\n---\nWe use Redis for queues."
    assert (await call("workspace_write", path="d/a.md", content=first)).startswith(
        "Written d/a.md v1"
    )
    await call("workspace_write", path="d/a.md", content=first + "\nAnd for caching.")
    assert "Similar notes: d/a.md" in await call(
        "workspace_write", path="b.md", content="We left Redis for queues."
    )
    assert (await call("workspace_read", path="d/a.md", version=1)).endswith(first)
    assert (await call("workspace_read", path="d/a.md", line_start=5)).endswith(
        "5 of 5)\n\nAnd for caching."
    )
    assert "| a.md | decision |" in await call("workspace_list", path="d")
    assert "This project's folder: projects/" in await call("workspace_list")
    assert "Found 1 files\n- d/a.md" in await call("workspace_search", filters={"type": "decision"})
    assert "d/a.md (lines 4-5" in await call("workspace_search", query="caching", chunk_level=True)
    assert "- v2: " in await call("workspace_history", path="d/a.md")
    assert "+And for caching." in await call(
        "workspace_history", path="d/a.md", version_a=1, version_b=2
    )
    assert (await call("memory_recall", query="caching")).endswith("caching.\n</sayou-memory>")
    assert await call("workspace_delete", path="d/a.md") == "Deleted d/a.md"
    assert "Nothing in memory" in await call("memory_recall", query="caching")


async def test_arguments_sent_as_text(call):
    await call("workspace_write", path="null", content="---\ntags: [b]\n---\nzebra")
    for tags in (["a", "b"], '["a","b"]', "a,b", None):
        assert "zebra" in await call("memory_recall", query="zebra", tags=tags, token_budget="500")
    found = await call("workspace_search", filters='{"tags": "b"}', chunk_level="False", limit="5")
    assert found.startswith("Found 1 files")
    await call("workspace_write", path="list.md", content="[1, 2]")
    assert (await call("workspace_read", path="list.md")).endswith("\n[1, 2]")


@pytest.mark.parametrize(
    ("tool", "arguments", "remedy"),
    [
        ("workspace_write", {"path": " ", "content": "x"}, "such as notes/plan.md"),
        ("workspace_write", {"path": "a.md"}, "content is missing"),
        ("workspace_write", {"path": "a", "content": "!", "content_type": "image/png"}, "base64"),
        ("workspace_write", {"path": "/etc/x", "content": "x"}, "Access denied"),
        ("workspace_search", {"limit": -1}, "1 or more"),
        ("workspace_search", {"qeury": "x"}, "The arguments are query"),
        ("memory_recall", {"query": "x", "tags": [{}]}, "a list of texts"),
        ("workspace_history", {"path": "a.md", "version_a": 1}, "both"),
        ("nope", {}, "memory_recall"),
    ],
)
async def test_mistakes_are_errors_with_a_remedy(call, tool, arguments, remedy):
    answer = await call(tool, **arguments)
    assert answer.startswith("ERROR: ")
    assert remedy in answer
    assert "(0 files)" in await call("workspace_list", recursive=True)


async def test_reads_are_paged(call):
    await call("workspace_write", path="big.md", content="a line of the log\n" * 60_000)
    for extra in ({}, {"line_start": 100, "line_end": 50_000}):
        page = await call("workspace_read", path="big.md", token_budget=300, **extra)
        assert tokens.count(page) <= 300
        assert "line_start=" in page


async def test_50_parallel_writes_leave_50_files(call, files):
    async def write(n):
        assert (await call("workspace_write", path=f"{n}.md", content=str(n))).startswith("Written")

    async with anyio.create_task_group() as group:
        for n in range(50):
            group.start_soon(write, n)
    assert sorted(int(path.read_text()) for path in files.iterdir()) == list(range(50))


@pytest.mark.parametrize("arguments", [[], ["server"]])
def test_over_stdio(sayou, folder, arguments):
    client = StdioClient([sayou.program, *arguments], sayou.cwd, sayou.env)
    try:
        assert folder in client.handshake()["instructions"]
        assert client.ask("tools/list")["result"]["tools"] == manifest.TOOLS
        client.call("workspace_write", path="a.md", content="a\u2028b \ud83d 😀")
        assert client.call("workspace_read", path="a.md").endswith("a\u2028b \ufffd 😀")
    finally:
        client.close()
    assert client.process.returncode == 0
