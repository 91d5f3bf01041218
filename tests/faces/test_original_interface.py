"""Programs written for sayou 0.2.2: its import paths, arguments and the keys that it returns."""

import shutil

import pytest

import sayou
from sayou.core.workspace import AccessDeniedError, FileExistsError, FileNotFoundError
from sayou.workspace import Workspace
from tests.support.machine import ROOT

pytestmark = pytest.mark.anyio

F = "path filename version_count frontmatter updated_at"
C = "chunk_index heading heading_level line_start line_end char_count token_estimate"
L = "source_path target_path link_type"
T = "ttl_seconds expires_at"


def has(result, keys, **lists):
    assert set(keys.split()) - set(result) == set()
    for name, inner in lists.items():
        has(result[name][0], inner)


async def test_every_method_returns_its_keys():
    ws = await Workspace("default", user_id="u", database_url="sqlite+aiosqlite://").open()
    text = "---\nstatus: draft\n---\n# Plan\nSee [[b]] on zebras.\n"
    written = await ws.write("a.md", text, source="agent", content_type="text/markdown")
    has(written, "path version_number version_id size_bytes content_hash content_type")
    await ws.write("a.md", text + "# More\n" * 99)
    read = "path content content_type version_number frontmatter size_bytes truncated"
    has(await ws.read("a.md", version=1), read)
    has(
        await ws.read("a.md", token_budget=100),
        "total_lines",
        sections="heading line_start line_end",
    )
    has(
        await ws.read_section("a.md", line_start=1, line_end=2),
        "path line_start line_end total_lines content",
    )
    has(await ws.list("/", recursive=True), "path subfolders index_content file_count", files=F)
    has(await ws.glob("*.md"), "pattern total", files=F)
    found = await ws.grep("ZEBRA", path_pattern="**", context_lines=0)
    has(found, "query total_files", results="path match_count")
    has(found["results"][0], "", matches="line_number context")
    has(
        await ws.search(query="zebra", filters={"status": "draft"}),
        "total",
        results="path filename frontmatter",
    )
    has(await ws.semantic_search("zebra", top_k=1), "total", results="path filename frontmatter")
    has(await ws.copy("a.md", "c.md", source="agent"), "source destination copied")
    has(await ws.move("c.md", "b.md", source="agent"), "source destination moved")
    versions = "version_number version_id size_bytes content_hash created_by created_at"
    has(await ws.history("a.md", limit=1), "path total", versions=versions)
    has(await ws.diff("a.md", 1, 2), "path version_a version_b diff has_changes")
    entries = "action file_path agent_id version_id created_at"
    has(
        await ws.audit(path="a.md", action="write", agent_id="agent", limit=5),
        "total",
        entries=entries,
    )
    fields = "field_name field_type occurrence_count sample_values is_auto"
    for schema in (ws.schema, ws.refresh_schema):
        has(await schema(), "total_fields total_files_scanned", fields=fields)
    has(await ws.generate_metadata("a.md"), "path error")
    has(await ws.bulk_generate_metadata(path_pattern="**"), "generated error")
    has(await ws.reindex_embeddings(), "reindexed error")
    has(await ws.add_link("b.md", "a.md", link_type="related", context="x"), f"{L} created")
    link = f"{L} auto_detected context created_by"
    has(await ws.links("a.md"), "path", outgoing=link, incoming=link)
    edges = "source target link_type auto_detected"
    has(await ws.traverse("a.md", depth=2), "start depth nodes node_count edge_count", edges=edges)
    has(await ws.graph(), "total_links link_types", most_connected="path connections")
    has(await ws.remove_link("b.md", "a.md", link_type="related"), f"{L} deleted")
    has(await ws.chunks("a.md"), "path total", chunks=C)
    has(await ws.chunk("a.md", 0), f"path content {C}")
    hits = "path filename content_preview chunk_index heading line_start line_end token_estimate"
    has(await ws.search_chunks("zebra", path_pattern="a*", limit=1), "query total", results=hits)
    has(await ws.kv_set("k", [1], ttl_seconds=60), f"key written {T}")
    has(await ws.kv_get("k"), f"key found value {T}")
    has(await ws.kv_list(prefix="k"), "total", items=f"key value {T}")
    has(await ws.kv_delete("k"), "key deleted")
    assert await ws.kv_get("k") == {"key": "k", "found": False}
    await ws.write("preferences/p.md", "Tabs.")
    context = await ws.get_context()
    has(context, "recent_files file_count", preferences="path content")
    assert context["activity"].keys() == {"today", "yesterday"}
    assert sum(context["activity"].values()) == 5
    has(await ws.delete("a.md", source="agent"), "path deleted")
    with pytest.raises(FileExistsError):
        await ws.move("b.md", "preferences/p.md")
    await ws.close()


def test_errors_are_not_the_builtins():
    for error in (AccessDeniedError, FileExistsError, FileNotFoundError):
        assert issubclass(error, sayou.SayouError)
        assert not issubclass(error, OSError)


async def test_a_throwaway_store_leaves_nothing(home):
    for _ in range(2):
        async with Workspace(database_url="sqlite+aiosqlite://") as ws:
            assert (await ws.write("a.md", "x", expected_version=0))["version_number"] == 1
    assert not home.exists()


async def test_a_private_database_of_the_original_opens_with_its_notes(tmp_path):
    old = shutil.copytree(ROOT / "tests/data/stores/sayou-0.2.2", tmp_path / "old")
    blobs = (old / "storage").rename(tmp_path / "blobs")
    for version in (2, 3):
        url = f"sqlite+aiosqlite:///{old}/sayou.db"
        async with Workspace("mapkit", database_url=url, storage_path=blobs) as ws:
            written = await ws.write("decisions/database.md", "More.", append=True)
            assert written["version_number"] == version


def test_a_database_that_is_not_supported_is_refused_rather_than_ignored():
    with pytest.raises(sayou.InvalidInputError) as refusal:
        Workspace(database_url="oracle://u:fake-pw@db/x")
    assert "fake-pw" not in str(refusal.value)
