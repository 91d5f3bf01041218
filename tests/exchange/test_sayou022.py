import base64
import json
import sqlite3
from contextlib import closing

import pytest

from examples.session import Session
from sayou import Workspace

pytestmark = pytest.mark.anyio
STORE = "sayou-0.2.2"


def iso(time):
    return time.replace(" ", "T") + ".000000+00:00"


def sql(statement):
    def run(folder):
        with closing(sqlite3.connect(folder / "sayou.db", isolation_level=None)) as db:
            db.executescript(statement)

    return run


async def assert_files_match(ws, expected):
    current = [file["path"] for file in (await ws.list(recursive=True))["files"]]
    assert current == sorted(file["path"] for file in expected["files"] if not file["deleted"])
    for file in expected["files"]:
        found = (await ws.history(file["path"]))["versions"][::-1]
        assert len(found) == len(file["versions"])
        for ours, theirs in zip(found, file["versions"], strict=True):
            same = ("version_number", "version_id", "size_bytes", "created_by")
            assert [ours[key] for key in same] == [theirs[key] for key in same]
            assert (ours["content_hash"], ours["created_at"]) == (
                theirs["sha256"],
                iso(theirs["created_at"]),
            )
            note = await ws.read(file["path"], version=theirs["version_number"])
            assert note["content"] == theirs.get("text", theirs.get("base64"))
            assert note["content_type"] == file["content_type"]


async def test_everything_arrives_once(sayou, source, home, files):
    old = source(STORE)
    preview = sayou.json("import", "sayou", old, "--dry-run")
    assert not (home / "workspaces").exists()
    assert sayou.json("import", "sayou", old) == preview | {"dry_run": False}
    assert sayou.json("import", "sayou", old)["added"] == 0

    for expected in json.loads((old / "expected.json").read_bytes())["workspaces"]:
        async with Workspace(expected["slug"], org_id=expected["org_id"]) as ws:
            await assert_files_match(ws, expected)
            values = {item["key"]: item["value"] for item in (await ws.kv_list())["items"]}
            assert values == {row["key"]: row["value"] for row in expected["kv"] if row["readable"]}
            keys = ("action", "file_path", "agent_id", "version_id")
            audit = [[entry[key] for key in keys] for entry in (await ws.audit())["entries"]]
            assert audit[::-1] == [[entry[key] for key in keys] for entry in expected["audit"]]
            for link in expected["links"]:
                outgoing = (await ws.links(link["source_path"]))["outgoing"]
                if not link["auto_detected"]:
                    assert link in outgoing
            assert (await ws.graph())["total_links"] == len(expected["links"])
    async with Workspace() as ws:
        assert (await ws.read("notes/stale-frontmatter.md"))["frontmatter"] == {}
        assert (files / "assets/dot.png").read_bytes() == base64.b64decode(
            (await ws.read("assets/dot.png"))["content"]
        )
    assert sayou.json("check")["problems"] == []


async def test_gaps_in_the_log_lose_nothing(sayou, source):
    old = source(STORE, sql("DELETE FROM sayou_mutation_log"))
    for _ in range(2):
        sayou("import", "sayou", old)
    async with Workspace() as ws:
        await assert_files_match(
            ws, json.loads((old / "expected.json").read_bytes())["workspaces"][0]
        )


def test_generated_fields_are_kept(sayou, source):
    change = """UPDATE sayou_files SET frontmatter = '{"_auto_topic": "tiles"}'
        WHERE path = 'notes/idea.md'"""
    sayou("import", "sayou", source(STORE, sql(change)))
    assert sayou.json("file", "read", "notes/idea.md")["frontmatter"] == {"_auto_topic": "tiles"}
    assert sayou.json("file", "search", "-f", "_auto_topic=tiles")["total"] == 1


def test_a_bad_item_is_reported_and_the_rest_arrives(sayou, source):
    change = "UPDATE sayou_file_versions SET s3_key = '../sayou.db' WHERE id LIKE '8b087f79%'"
    report = sayou.json("import", "sayou", source(STORE, sql(change)), code=1)
    assert [f["item"] for f in report["failed"]] == [
        "local/default: decisions/password-hashing.md v1"
    ]
    found = sayou.json("file", "history", "decisions/password-hashing.md")["versions"]
    assert [version["version_number"] for version in found] == [3, 2]


def test_notes_written_here_are_never_replaced(sayou, source):
    old = source(STORE)
    sayou("file", "write", "decisions/database.md", "mine")
    (warning,) = sayou.json("import", "sayou", old)["warnings"]
    sayou("file", "write", "notes/idea.md", "edited since")
    sayou("file", "delete", "notes/empty.md")
    assert sayou.json("import", "sayou", old)["added"] == 0
    assert sayou("file", "read", "decisions/database.md").stdout == "mine"
    assert "PostgreSQL 16" in sayou("file", "read", warning["message"].split()[-1]).stdout
    assert sayou("file", "read", "notes/idea.md").stdout == "edited since"


@pytest.mark.parametrize("first", ["command", "hook"])
def test_an_existing_store_is_taken_over_once_with_its_config(
    sayou, source, repo, env, tmp_path, first
):
    source(STORE, lambda old: (old / "config.yaml").write_text("workspace: mapkit\n"), to=".sayou")
    # While SAYOU_HOME is set, the old store in the user's home is left alone.
    assert sayou.json("status")["counts"]["total"] == 0
    default = sayou.at(SAYOU_HOME="")
    if first == "hook":
        assert "Left out: 1 more" in Session(repo, env | {"SAYOU_HOME": ""}).start()
    assert "Tiles live in SQLite" in default("recall", "tiles").stdout
    default("file", "purge", "decisions/database.md", "--yes")
    status = default.json("status")
    assert (status["workspace"], status["counts"]["total"], status["warnings"]) == ("mapkit", 0, [])


def test_a_damaged_old_store_is_a_warning(sayou, source):
    source(STORE, lambda old: (old / "sayou.db").write_text("garbage" * 999), to=".sayou")
    assert "Not imported" in sayou.at(SAYOU_HOME="").json("status")["warnings"][0]


def test_a_purged_note_stays_purged(sayou, source):
    old = source(STORE)
    sayou("import", "sayou", old)
    for path in ("decisions/password-hashing.md", "notes/idea.md"):
        sayou("file", "purge", path, "--yes")
    assert sayou.json("import", "sayou", old)["added"] == 0


def test_a_second_store_lands_beside_the_first(sayou, source):
    tables = {"workspaces": "id"} | dict.fromkeys(("files", "mutation_log"), "workspace_id")
    other = sql("".join(f"UPDATE sayou_{t} SET {c} = 'x' || {c};" for t, c in tables.items()))
    sayou("import", "sayou", source(STORE))
    assert sayou.json("import", "sayou", source(STORE, other, to="second"))["warnings"]
    assert sayou.json("file", "history", "decisions/database.md")["total"] == 2
