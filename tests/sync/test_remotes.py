"""The contract of `Remote`, checked against every kind of remote."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from sayou_core.errors import InvalidInputError, RemoteError
from sayou_core.store.change import FILE, PURGE, Change
from sayou_core.store.content import digest
from sayou_core.sync import pack, remotes
from sayou_core.sync.pack import ChangeSet, Item
from sayou_core.sync.remotes import serverless
from sayou_core.sync.remotes.base import Scheme
from sayou_core.sync.remotes.blob_store import FolderBlobStore
from sayou_core.sync.sql.database import Database
from sayou_core.sync.sql.remote import DatabaseRemote
from sayou_core.system import settings
from tests.sync.conftest import settle, unpacked

KINDS = ["folder", "bucket", "drive", "sqlite", "mysql", "postgres", "mysql+s3", "postgres+s3"]


def change(key, data, kind=FILE, **fields):
    draft = Change(0, "", kind, key, data and digest(data), (), 1, "me", None, {}, 0)
    draft = draft._replace(**fields)
    return draft._replace(id=draft.computed_id())


def notes(**contents):
    items = [Item(change(f"{name}.md", data)) for name, data in contents.items()]
    return ChangeSet(items, {digest(data): data for data in contents.values()})


def everything(remote, cursor=""):
    whole = ChangeSet()
    while True:
        page = remote.pull(cursor)
        whole.extend(page.change_set)
        cursor = page.cursor
        if not page.packs_left:
            return whole, cursor


@pytest.fixture(params=KINDS)
def connect(request, monkeypatch, remote_folder, org):
    """Each call of the result opens another client of one remote, which starts empty."""
    kind, url, keys = request.param, "", {}
    if kind.endswith(("s3", "bucket")):
        for name, value in request.getfixturevalue("s3").env.items():
            monkeypatch.setenv(name, value)
    if kind.startswith(("mysql", "postgres")):
        url = request.getfixturevalue(f"new_{kind.partition('+')[0]}")()
        monkeypatch.setenv("SAYOU_DATABASE_URL", url)
    elif kind == "drive":
        url = (drive := request.getfixturevalue("drive")).url
        keys = {name: drive.key(name) for name in (org, org.upper())}
    elif kind != "sqlite":
        url = remotes.normalize(
            "s3://notes/x" if kind == "bucket" else str(remote_folder), settings.load()
        )
    with ExitStack() as stack:

        def new(org=org, workspace="default"):
            chosen = settings.load(org_id=org, workspace=workspace)
            if kind not in ("folder", "bucket", "drive"):
                return DatabaseRemote(
                    stack.enter_context(closing(Database(chosen))), org, workspace, "me"
                )
            return stack.enter_context(closing(remotes.open(url, chosen, keys.get(org))))

        yield new


def test_what_one_pushes_another_pulls_once(connect, org):
    ours, theirs = connect(), connect()
    ours.check()
    assert everything(theirs) == (ChangeSet(), "")
    sent = notes(a=b"one", é=b"\0\xff", big=os.urandom(3 * 2**20))
    receipt = ours.push(sent, "")
    assert (receipt.stored, receipt.refused) == (set(sent.ids), {})
    assert ours.pull(receipt.cursor).change_set == ChangeSet()

    found, cursor = everything(theirs)
    assert found == sent
    assert everything(theirs, cursor) == (ChangeSet(), cursor)
    ours.push(notes(c=b"three"), receipt.cursor)
    assert everything(theirs, cursor)[0] == notes(c=b"three")
    assert (
        everything(connect(org.upper()))[0] == everything(connect(org, "other"))[0] == ChangeSet()
    )


def test_a_receipts_cursor_never_skips_what_another_pushed_and_a_repeat_does_no_harm(connect):
    ours, theirs = connect(), connect()
    theirs.push(notes(a=b"one"), "")
    receipts = [ours.push(notes(b=b"two"), "") for _ in range(2)]
    assert [r.stored for r in receipts] == [set(notes(b=b"two").ids)] * 2
    assert b"one" in everything(ours, receipts[1].cursor or "")[0].contents.values()
    assert set(everything(ours)[0].ids) == set(notes(a=b"one", b=b"two").ids)


def test_one_bad_change_of_ten_is_refused_alone(connect):
    sent = notes(**{f"n{number}": b"%d" % number for number in range(10)})
    sent.items[2] = Item(change("../x.md", b"2"))
    receipt = (remote := connect()).push(sent, "")
    assert list(receipt.refused) == [sent.ids[2]] and "outside" in receipt.refused[sent.ids[2]]
    assert receipt.stored == set(everything(remote)[0].ids) and len(receipt.stored) == 9


def test_a_purge_erases_changes_and_contents(connect):
    remote, sent = connect(), notes(a=b"secret", b=b"gone", c=b"kept")
    remote.push(sent, "")
    purges = [change(digest(b"secret"), b"clean", PURGE), change(sent.ids[1], None, PURGE)]
    remote.push(ChangeSet([Item(purge) for purge in purges], {digest(b"clean"): b"clean"}), "")
    found = everything(connect())[0]
    assert set(found.contents.values()) == {b"kept", b"clean"}
    assert set(found.ids) == {sent.ids[0], sent.ids[2], *(purge.id for purge in purges)}


def test_a_reader_misses_nothing_while_many_write(connect):
    writers, reader, seen, cursor = [connect() for _ in range(4)], connect(), set(), ""

    def write(number):
        for turn in range(6):
            writers[number].push(notes(**{f"w{number}-{turn}": b"x"}), "")

    with ThreadPoolExecutor(4) as pool:
        jobs, is_last = [pool.submit(write, number) for number in range(4)], False
        while not is_last:
            is_last = all(job.done() for job in jobs)
            found, cursor = everything(reader, cursor)
            seen.update(found.ids)
    assert [job.result() for job in jobs] == [None] * 4 and len(seen) == 24


def test_a_cursor_from_a_remote_that_is_gone_starts_over(connect, org):
    stale = connect(org, "elsewhere").push(notes(a=b"one"), "").cursor
    (remote := connect()).push(notes(b=b"two"), "")
    page = remote.pull(stale)
    assert page.is_reset and page.change_set == notes(b=b"two")


def test_a_buckets_cursor_stays_small_and_still_misses_no_slow_writer(s3, monkeypatch, org):
    monkeypatch.setattr(serverless, "WINDOW", 3)
    monkeypatch.setattr(serverless, "_LISTING", 6)
    for name, value in s3.env.items():
        monkeypatch.setenv(name, value)
    chosen = settings.load(org_id=org)
    with closing(remotes.open(remotes.normalize("s3://notes/y", chosen), chosen)) as remote:
        cursor = ""
        for number in range(12):
            cursor = remote.push(notes(**{f"n{number}": b"x"}), cursor).cursor
        assert cursor.count(".pack") == 4
        assert remote.push(notes(slow=b"late"), "").cursor is None
        assert everything(remote, cursor)[0] == notes(slow=b"late")
        assert len(set(everything(remote)[0].ids)) == 13


@pytest.mark.parametrize("server", ["new_mysql", "new_postgres"])
def test_a_purge_leaves_no_object_behind_and_an_uncommitted_push_shows_nothing(
    server, request, s3, monkeypatch, org
):
    for name, value in (s3.env | {"SAYOU_DATABASE_URL": request.getfixturevalue(server)()}).items():
        monkeypatch.setenv(name, value)
    with closing(Database(settings.load())) as database:
        remote, other = (DatabaseRemote(database, org, "default", "me") for _ in range(2))
        remote.push(notes(a=b"top secret"), "")
        with remote.exclusive():
            remote.push(notes(b=b"top secret", c=b"never committed"), "")
            assert len(everything(other)[0].items) == 1
        assert len(everything(other)[0].items) == 1
        remote.push(ChangeSet([Item(change(notes(a=b"top secret").ids[0], None, PURGE))]), "")
        stored = s3.objects(f"sayou/packs/{remote.id}")
        assert len(stored) == 2 and b"top secret" not in unpacked(stored.values())

        s3.client.delete_object(Bucket=s3.bucket, Key=next(iter(stored)))
        with pytest.raises(RemoteError, match=r"is missing\. Restore"):
            remote.pull("")


def test_versions_of_a_growing_note_travel_as_deltas():
    lines = [os.urandom(500).hex().encode() + b"\n" for _ in range(200)]
    texts = [b"".join(lines[:count]) for count in range(1, 201)]
    sent = ChangeSet([Item(change("a.md", text)) for text in texts], {digest(t): t for t in texts})
    assert len(data := pack.encode(sent)) < len(texts[-1]) and pack.decode(data) == sent


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        (" HTTPS://Drive.Example.com/api/v1/mcp/ ", "https://drive.example.com"),
        ("http://127.0.0.1:8800/", "http://127.0.0.1:8800"),
        ("s3://notes/team/?region=eu-west-1", "s3://notes/team?region=eu-west-1"),
        ("/mnt/Drop box/#1", "file:///mnt/Drop%20box/%231"),
        ("file://localhost/mnt/a/../b/", "file:///mnt/b"),
    ],
)
def test_a_url_is_stored_in_one_spelling(given, stored):
    assert remotes.normalize(given, settings.load()) == stored
    assert remotes.normalize(stored, settings.load()) == stored


def test_a_new_remote_needs_only_a_row(machine, remote_folder, monkeypatch):
    class Shared(Scheme):
        url_form = "shared://NAME"

        def normalize(self, url, settings):
            return url

        def open(self, url, settings, key, org):
            return serverless.Serverless(url, FolderBlobStore(str(remote_folder)), "packs", None)

    monkeypatch.setitem(remotes.SCHEMES, "shared", Shared())
    a, b = machine("a", "shared://x"), machine("b", "shared://x")
    a.write("a.md", "one")
    settle(a, b)
    assert b.notes() == {"a.md": "one"}
    with pytest.raises(InvalidInputError, match="file:///FOLDER or shared://NAME"):
        remotes.normalize("ftp://x", settings.load())
