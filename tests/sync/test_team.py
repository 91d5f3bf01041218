"""The team set-up: a database, with or without S3, and no server of ours."""

import asyncio
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import httpx
import pytest
import sqlalchemy as sa

import sayou
from sayou_core.errors import ConflictError, RemoteError
from sayou_core.opener import open_workspace
from sayou_core.sync.sql.database import Database
from sayou_core.system import settings
from sayou_core.workspace import check, folders, purge, read, write
from tests.support import servers
from tests.support.drive import SAYOU, serving
from tests.support.machine import files_holding, wait_for


@pytest.fixture(params=["new_mysql", "new_postgres"])
def team(request, s3, org):
    url = request.getfixturevalue(request.param)()
    return s3.env | {"SAYOU_DATABASE_URL": url, "SAYOU_ORG_ID": org}


@pytest.fixture
def member(team, tmp_path, monkeypatch):
    with ExitStack() as stack:

        def new(name, **more):
            with monkeypatch.context() as patch:
                own = {"SAYOU_HOME": str(tmp_path / name), "SAYOU_USER_ID": name}
                for variable, value in (team | own | more).items():
                    patch.setenv(variable, value)
                return stack.enter_context(open_workspace(settings.load(), None))

        yield new


def test_a_read_sees_a_teammates_write_and_expected_version_holds(member):
    ada, bo = member("ada"), member("bo")
    write.write(ada, "plan 🚀.md", "one")
    assert read.read(bo, "plan 🚀.md")["content"] == "one"
    write.write(ada, "plan 🚀.md", "two", expected_version=1)
    with pytest.raises(ConflictError, match="at version 2, not 1"):
        write.write(bo, "plan 🚀.md", "mine", expected_version=1)
    Path(ada.files_dir, "plan 🚀.md").write_text("by hand")
    assert [read.read(ws, "plan 🚀.md")["content"] for ws in (ada, bo)] == ["by hand"] * 2


def test_a_counter_that_three_machines_raise_at_once_loses_nothing(member):
    def raise_it(ws, left=5):
        while left:
            with suppress(ConflictError):
                found = read.read(ws, "count")
                value, version = int(found["content"]) + 1, found["version_number"]
                write.write(ws, "count", str(value), expected_version=version)
                left -= 1

    members = [member(name) for name in ("ada", "bo", "cy")]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(folders.list_folder, members))  # All three try to migrate the database.
        write.write(members[0], "count", "0")
        list(pool.map(raise_it, members))
    assert [read.read(ws, "count")["content"] for ws in members] == ["15"] * 3
    assert check.check(members[0], repair=False)["ok"]


def test_a_write_that_the_storage_did_not_take_is_not_acknowledged_or_kept(member, team, tmp_path):
    ada = member("ada", SAYOU_S3_SECRET_ACCESS_KEY="a-wrong-secret")
    with pytest.raises(RemoteError, match="access key") as caught:
        write.write(ada, "a.md", "one")
    assert "a-wrong-secret" not in str(caught.value)
    assert folders.list_folder(member("ada"))["file_count"] == 0

    write.write(member("bo"), "b.md", "two")
    with pytest.raises(RemoteError, match="Set SAYOU_S3_"):
        read.read(member("cy", SAYOU_S3_SECRET_ACCESS_KEY=""), "b.md")
    wrong = team["SAYOU_DATABASE_URL"].replace(servers.PASSWORD, "not-the-password")
    with pytest.raises(RemoteError, match="SAYOU_DATABASE_URL") as caught:
        read.read(member("bo", SAYOU_DATABASE_URL=wrong), "b.md")
    assert "not-the-password" not in str(caught.value)
    assert files_holding(tmp_path, servers.PASSWORD) == []


def test_ones_own_notes_stay_apart_and_purges_reach_teammates(member, tmp_path):
    write.write(member("ada", SAYOU_DATABASE_URL="", SAYOU_S3_BUCKET_NAME=""), "own.md", "own")
    ada, bo = member("ada"), member("bo")
    write.write(ada, "a.md", "key hunter2-hunter2")
    write.write(ada, "projects/shop/sessions/1.md", "my session")
    assert [f["path"] for f in folders.list_folder(bo, recursive=True)["files"]] == ["a.md"]
    purge.purge(ada, text="hunter2-hunter2")
    assert read.read(bo, "a.md")["content"] == "key [purged]"
    assert files_holding(tmp_path, "hunter2-hunter2") == []


def test_a_database_of_a_newer_release_is_refused_untouched(member):
    write.write(ada := member("ada"), "a.md", "one")
    with closing(Database(ada.settings)) as database, database.connect() as db:
        db.execute(sa.text("UPDATE drive_schema SET version_num = '99'"))
        db.commit()
    with pytest.raises(RemoteError, match=r"format 99.*Update sayou"):
        write.write(member("bo"), "b.md", "two")


def test_the_originals_arguments_and_the_hooks_reach_the_team(team, s3, new_session, env, member):
    async def write_preference():
        async with sayou.Workspace(
            org_id=team["SAYOU_ORG_ID"],
            user_id="bo",
            database_url=team["SAYOU_DATABASE_URL"],
            s3_bucket=s3.bucket,
            s3_endpoint_url=s3.endpoint,
            s3_access_key_id=servers.S3_KEY_ID,
            s3_secret_access_key=servers.S3_SECRET,
        ) as ws:
            await ws.write("preferences/style.md", "Always use tabs.")

    asyncio.run(write_preference())
    elsewhere = team | {"SAYOU_HOME": env["SAYOU_HOME"] + "-2", "SAYOU_SYNC_SESSIONS": "true"}
    subprocess.run([SAYOU, "sync"], env=env | elsewhere, check=True, capture_output=True)
    session = new_session(**elsewhere)
    assert "Always use tabs" in session.start()
    session.prompt("Fix the cart total")
    session.reply("Prices are in cents now.")
    session.end()
    bo = member("bo")
    wait_for(lambda: folders.glob(bo, "projects/*/sessions/*")["total"], 60)


def test_two_instances_serve_one_database_and_a_kill_loses_nothing(team, tmp_path):
    with serving(tmp_path / "1", **team) as one, serving(tmp_path / "2", **team) as two:
        key, acknowledged = one.key("acme"), []

        def append_lines(number):
            with (one, two)[number % 2].client(key) as api, suppress(httpx.TransportError):
                for turn in range(10):
                    if (number, turn) == (0, 4):
                        one.process.kill()
                    body = {"content": (line := f"line {number}-{turn}"), "append": True}
                    api.put("/workspaces/default/files/log.md", json=body).raise_for_status()
                    acknowledged.append(line)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(append_lines, range(4)))
        with two.client(key) as api:
            lines = api.get("/workspaces/default/files/log.md").json()["content"].splitlines()
    assert len(acknowledged) >= 24 and set(acknowledged) <= set(lines)
    assert len(lines) == len(set(lines))
