"""A team that ran sayou 0.2.2 on MySQL with S3 finds its notes."""

import json
import shutil
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa

from sayou import Workspace
from sayou_core.errors import RemoteError
from sayou_core.exchange import batch
from sayou_core.exchange.sayou022 import takeover
from sayou_core.opener import open_workspace
from sayou_core.system import settings
from sayou_core.workspace import folders, purge, read, write
from tests.exchange.test_sayou022 import assert_files_match
from tests.support.machine import ROOT, files_holding, wait_for
from tests.sync.conftest import is_idle

pytestmark = pytest.mark.anyio
STORE = ROOT / "tests/data/stores/sayou-0.2.2"
EXPECTED = json.loads((STORE / "expected.json").read_bytes())["workspaces"]
NOTE = "decisions/password-hashing.md"


@pytest.fixture
def in_bucket(s3, org, tmp_path):
    """The fixture's database, with its content uploaded as sayou 0.2.2 would have."""
    for blob in (path for path in (STORE / "storage").rglob("*") if path.is_file()):
        name = f"{org}/{blob.relative_to(STORE / 'storage')}"
        s3.client.put_object(Bucket=s3.bucket, Key=name, Body=blob.read_bytes())
    with closing(sqlite3.connect(path := shutil.copy(STORE / "sayou.db", tmp_path))) as db, db:
        change = "UPDATE sayou_file_versions SET s3_bucket = ?, s3_key = ? || s3_key"
        db.execute(change, (s3.bucket, f"{org}/"))
    return path


@pytest.fixture
def old(in_bucket, new_mysql, s3, org, monkeypatch):
    """A connection to the old tables in MariaDB, which must be unchanged at the end."""
    url, tables = new_mysql(), sa.MetaData()
    source = sa.create_engine(f"sqlite:///{in_bucket}", poolclass=sa.NullPool)
    target = sa.create_engine(url.replace("aiomysql", "pymysql"), poolclass=sa.NullPool)
    with source.connect() as theirs, target.connect() as db:

        def contents():
            return [db.execute(table.select()).all() for table in tables.sorted_tables]

        tables.reflect(theirs, only=lambda name, _: "_fts" not in name)
        db.execute(sa.text("ALTER DATABASE CHARACTER SET utf8mb4"))
        tables.create_all(db)
        for table in tables.sorted_tables:
            for row in theirs.execute(table.select()).mappings():
                db.execute(table.insert().values(dict(row)))
        before = contents(), s3.objects(org)
        db.commit()
        for name, value in (s3.env | {"SAYOU_DATABASE_URL": url}).items():
            monkeypatch.setenv(name, value)
        yield db
        db.rollback()
        assert (contents(), s3.objects(org)) == before


@pytest.fixture
def member(tmp_path):
    def new(name, **given):
        return open_workspace(settings.load(**given)._replace(home=str(tmp_path / name)), None)

    return new


def key_of(db, path, number):
    query = """SELECT s3_key FROM sayou_file_versions v JOIN sayou_files f ON f.id = file_id
        WHERE path = :path AND version_number = :number"""
    return db.scalar(sa.text(query), {"path": path, "number": number})


async def test_teammates_who_start_at_once_bring_the_org_in_once(old, member, monkeypatch, home):
    def first_use(name):
        with member(name) as ws:
            folders.list_folder(ws)
            return sorted(ws.history.db.execute("SELECT id, source FROM changes"))

    monkeypatch.setattr(batch, "_BATCH", 4)  # Small batches make the teammates take turns.
    with ThreadPoolExecutor(3) as pool:
        ada, bo, cy = pool.map(first_use, ("ada", "bo", "cy"))
    assert ada == bo == cy and "merge" not in dict(ada).values()
    assert old.scalars(sa.text("SELECT DISTINCT org FROM drive_workspaces")).all() == ["local"]
    assert old.scalar(sa.text("SELECT count(*) FROM drive_workspaces")) == 2
    for expected in EXPECTED:
        async with Workspace(expected["slug"], org_id=expected["org_id"]) as ws:
            await assert_files_match(ws, expected)
            values = {item["key"]: item["value"] for item in (await ws.kv_list())["items"]}
            assert values == {row["key"]: row["value"] for row in expected["kv"] if row["readable"]}
            assert (await ws.graph())["total_links"] == len(expected["links"])
    assert list(home.rglob("importing")) == []


def test_a_later_machine_undoes_nothing(old, member, tmp_path):
    with member("ada") as ada:
        write.write(ada, "decisions/database.md", "edited since")
        write.delete(ada, "notes/idea.md")
        secret = read.read(ada, NOTE)["content"].splitlines()[-1]
        purge.purge(ada, path=NOTE)
        before = folders.list_folder(ada, recursive=True)
    with member("bo") as bo:
        assert folders.list_folder(bo, recursive=True) == before
    assert files_holding(tmp_path / "bo", secret) == []


def test_what_cannot_be_fetched_is_in_status_and_comes_later_without_undoing_newer_versions(
    old, s3, org, sayou
):
    user = sayou.at(**s3.env, SAYOU_DATABASE_URL=settings.load().database_url)
    data = s3.objects(org)[name := key_of(old, NOTE, 1)]
    s3.client.delete_object(Bucket=s3.bucket, Key=name)
    status = user.json("status")
    (warning,) = status["warnings"]
    assert f"{NOTE} v1" in warning and "missing from the bucket" in warning
    assert status["counts"]["total"] == sum(not file["deleted"] for file in EXPECTED[0]["files"])
    newest = user("file", "read", NOTE).stdout

    s3.client.put_object(Bucket=s3.bucket, Key=name, Body=data)
    assert user.json(*warning.split("`")[1].split()[1:])["added"] == 1
    assert user("file", "read", NOTE).stdout == newest
    assert user("file", "read", NOTE, "--version", "3").stdout == data.decode()
    assert user.json("status")["warnings"] == []


def test_a_bucket_that_is_down_is_an_error_until_it_is_back(old, member):
    reserved = socket.socket()
    reserved.bind(("127.0.0.1", 0))  # Nothing listens on it, so connections are refused.
    port = reserved.getsockname()[1]
    down = member("ada", s3_endpoint_url=f"http://127.0.0.1:{port}")
    with (
        reserved,
        down,
        pytest.raises(RemoteError, match=r"sayou 0\.2\.2\. Cannot reach the bucket"),
    ):
        folders.list_folder(down)
    with member("ada") as ws:
        assert read.read(ws, NOTE)["version_number"] == 3 and not takeover.warnings(ws.settings)


def test_a_session_alone_brings_it_in_the_background(old, s3, new_session, home):
    new_session(**s3.env, SAYOU_DATABASE_URL=settings.load().database_url).start()
    wait_for(lambda: list(home.glob("teams/*/workspaces/local/default/sync.lock")), 60)
    (folder,) = home.glob("teams/*/workspaces/local/default")
    wait_for(lambda: is_idle(folder))
    assert (folder / "files" / NOTE).exists()


def test_a_drive_has_an_org_once_it_has_a_key(old, s3, sayou):
    admin = sayou.at(**s3.env, SAYOU_DATABASE_URL=settings.load().database_url)
    assert admin("drive", "key", "create", "--org", "acme", "--user", "ada").stdout.count("\n") == 1
    assert old.scalars(sa.text("SELECT org FROM drive_workspaces")).all() == ["acme"]
    assert old.scalar(sa.text("SELECT count(*) FROM drive_changes"))


async def test_a_sqlite_store_with_its_content_in_s3(in_bucket, s3, org, sayou, monkeypatch):
    store = {"SAYOU_DATABASE_URL": f"sqlite:///{in_bucket}", "SAYOU_SYNC_AUTO": "false"}
    assert "SAYOU_S3_ACCESS_KEY_ID" in sayou.at(**store).json("status")["warnings"][0]
    sayou.at(**store, **s3.env)("import", "sayou", in_bucket)
    monkeypatch.setenv("SAYOU_DATABASE_URL", store["SAYOU_DATABASE_URL"])
    async with Workspace() as ws:
        await assert_files_match(ws, EXPECTED[0])
