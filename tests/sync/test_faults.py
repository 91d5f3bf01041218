"""Remotes that lie, lag, lose things or are not there."""

import gzip
import json
import os
import shutil
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

import httpx
import pytest

from sayou_core.errors import RemoteError
from sayou_core.store.change import KV, PURGE, TAG
from sayou_core.store.content import digest
from sayou_core.sync import connection, engine, pack, syncing
from sayou_core.sync.pack import ChangeSet, DamagedPackError, Item
from sayou_core.workspace import search
from sayou_core.workspace.core import Workspace
from tests.support.drive import serving
from tests.support.servers import http_server
from tests.sync.conftest import settle
from tests.sync.test_remotes import change


def plant(remote_folder, change_set):
    (folder := remote_folder / "local/default").mkdir(parents=True, exist_ok=True)
    (folder / "0000000001-planted.pack").write_bytes(pack.encode(change_set))


@contextmanager
def proxy(drive, interfere):
    """A proxy for the real drive. `interfere(method, forward)` returns each answer."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))

            def forward():
                url, headers = drive.url + self.path, dict(self.headers)
                got = httpx.request(
                    self.command, url, content=body, headers=headers, trust_env=False
                )
                return got.status_code, got.headers, got.content

            status, headers, content = interfere(self.command, forward)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = answer

        def log_message(self, *_):
            pass

    with http_server(Handler) as server:
        yield server.url


@pytest.fixture
def key(drive, org, monkeypatch):
    monkeypatch.setenv("SAYOU_API_KEY", made := drive.key(org))
    return made


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(engine, "sleep", (taken := []).append)
    return taken


@pytest.mark.parametrize(
    "bad",
    [
        change("../x.md", b"x"),
        change("/etc/passwd", b"x"),
        change("a//b.md", b"x"),
        change("a.md", None, meta={"moved_to": "../../b.md"}),
        change("a.md", b"x")._replace(author="somebody else"),
        change("a.md", b"x", time=10**30),
        change("a.md", b"x", meta={"generated": "["}),
        change("a.md", b"x", meta={"type": 5}),
        change("a.md", b"x", parents=(5,)),
        change("a.md", b"forged"),
        change("k", b"x", KV, meta={"expires": "soon"}),
        change("no triple", b"x", TAG),
        change("a.md", None, PURGE),
    ],
)
def test_a_bad_change_is_reported_and_the_rest_is_taken(bad, a, remote_folder, tmp_path):
    contents = {digest(b"x"): b"x", digest(b"forged"): b"other bytes"}
    plant(remote_folder, ChangeSet([Item(bad), Item(change("good.md", b"x"))], contents))
    (problem,) = a.sync()["problems"]
    assert "was not taken" in problem and syncing.status(a.ws)["problems"] == [problem]
    assert a.notes() == {"good.md": "x"} and a.is_sound()
    assert list(tmp_path.rglob("x.md")) == []


def test_a_kind_from_a_later_release_is_kept_and_a_purge_cannot_make_a_loop(a, remote_folder):
    x, y = digest(b"x"), digest(b"y")
    future = change("k", b"z", "future")
    items = [future, change("good.md", b"z"), change(x, b"y", PURGE), change(y, b"x", PURGE)]
    plant(remote_folder, ChangeSet(list(map(Item, items)), {x: b"x", y: b"y", digest(b"z"): b"z"}))
    a.sync()
    assert future.id in a.ids() and search.search(a.ws)["total"] == 1 and a.is_sound()


def test_packs_that_come_partial_and_out_of_order_wait(a, b, remote_folder):
    for text in ("one", "two", "three"):
        a.write("a.md", text)
        a.sync()
    first = min(remote_folder.rglob("*.pack"))
    whole = first.read_bytes()
    for size in (0, len(whole) // 2, len(whole) - 1):
        first.write_bytes(whole[:size])
        result = b.sync()
        assert (b.notes(), result["waiting"], result["problems"]) == ({}, 2, [])
        assert first.name in result["late"][0]
    first.write_bytes(whole)
    assert b.sync()["waiting"] == 0 and b.notes() == {"a.md": "three"}


def test_an_emptied_remote_is_filled_again_and_a_missing_one_is_an_error(
    a, b, machine, remote_folder
):
    a.write("a.md", "one")
    settle(a, b)
    shutil.rmtree(remote_folder)
    with pytest.raises(RemoteError, match="Mount or create it"):
        b.sync()
    assert not remote_folder.exists() and "Mount" in syncing.status(b.ws)["problems"][0]
    remote_folder.mkdir()
    settle(b, a, c := machine("c"))
    assert a.notes() == b.notes() == c.notes() == {"a.md": "one"}
    assert list(remote_folder.rglob("*.db*")) == [] and syncing.status(b.ws)["problems"] == []


def test_a_newer_format_is_refused_with_the_remedy(a, remote_folder):
    plant(remote_folder, ChangeSet())
    next(remote_folder.rglob("*.pack")).write_bytes(gzip.compress(b'{"sayou_pack":2}\n'))
    with pytest.raises(RemoteError, match=r"format 2.*Update"):
        a.sync()


@pytest.mark.parametrize(
    "tail",
    [
        b'{"hash":"a","size":99999999999}\n',
        b'{"hash":"a","size":1048576}\n' + bytes(2**20) + b'{"hash":"b","base":"a","size":900000}\n'
        + b"C\0\0\0\0\0\x10\0\0" * 100_000,
    ],
    ids=["declared", "by deltas"],
)  # fmt: skip
def test_a_pack_cannot_unpack_without_limit(tail):
    with pytest.raises(DamagedPackError, match="too large"):
        pack.decode(gzip.compress(b'{"sayou_pack":1}\n' + tail))


def test_with_sync_off_no_queue_grows(a):
    connection.save(a.ws.settings, None)
    a.write("a.md", "one")
    assert syncing.status(a.ws)["mode"] == "local"
    assert a.ws.history.db.execute("SELECT count(*) FROM outbox").fetchone() == (0,)


def test_200_without_a_receipt_leaves_it_pending(machine, drive, key):
    def swallow(method, forward):
        return (200, {}, b'{"ok": true}') if method == "POST" else forward()

    with proxy(drive, swallow) as url:
        (a := machine("a", url)).write("a.md", "one")
        result = a.sync()
    assert (result["pushed"], result["pending"]) == (0, 1) and "no receipt" in result["problems"][0]


def test_retries_honour_retry_after_and_add_no_duplicates(machine, drive, key, pauses):
    faults, requests = [(429, {"Retry-After": "7"}), (502, {})], []

    def lose_answers(method, forward):
        requests.append(method)
        answer = forward()
        return (*faults.pop(0), b"") if method == "POST" and faults else answer

    with proxy(drive, lose_answers) as url:
        (a := machine("a", url)).write("a.md", "one")
        assert a.sync()["pending"] == 0 and pauses == [7, 1]
        requests.clear()
        a.sync()
        assert requests == ["GET"]
    with drive.client(key) as client:
        assert len(pack.decode(client.get("/workspaces/default/changes").content).items) == 1


@pytest.mark.parametrize(
    ("answer", "said", "tries"),
    [
        ((503, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}, b""), "cannot answer now", 1),
        ((500, {}, b"<html>"), "cannot answer now", 4),
        ((200, {}, b"<html>Sign in to the Wi-Fi</html>"), "does not answer as", 1),
        ((307, {"Location": "/elsewhere"}, b""), "does not answer as", 1),
    ],
)
def test_a_failure_is_bounded_and_never_reads_as_empty(
    answer, said, tries, machine, drive, key, pauses
):
    with proxy(drive, lambda *_: answer) as url, pytest.raises(RemoteError, match=said):
        machine("a", url).sync()
    assert len(pauses) == tries - 1


def test_a_wrong_key_or_another_orgs_changes_nothing(machine, drive, key, org, monkeypatch):
    a = machine("a", drive.url)
    connection.save(a.ws.settings, connection.Connection(drive.url, org))
    a.write("a.md", "one")
    a.sync()
    foreign = drive.key(f"not-{org}")
    for other, said in (("sk-sayou-wrong", "does not accept the key"), (foreign, "another org")):
        monkeypatch.setenv("SAYOU_API_KEY", other)
        with pytest.raises(RemoteError, match=said) as caught:
            a.sync()
        assert other not in str(caught.value) and a.notes() == {"a.md": "one"}
    with drive.client(foreign) as client:
        assert client.get("/workspaces/default/changes").content == b""


def test_one_note_over_the_drives_limit_is_reported_and_nine_go(machine, tmp_path, monkeypatch):
    with serving(tmp_path / "small", "--max-body", "1") as drive:
        monkeypatch.setenv("SAYOU_API_KEY", drive.key("acme"))
        a, b = machine("a", drive.url), machine("b", drive.url)
        for number in range(10):
            a.write(f"{number}.bin", os.urandom(2**21 if number == 2 else 10))
        result = a.sync()
        assert (result["pushed"], result["pending"]) == (9, 1)
        assert json.dumps(result["problems"]).startswith(
            '["2.bin was not sent: The request is over'
        )
        assert b.sync()["pulled"] == 9


def test_one_changed_note_is_the_same_work_however_many_there_are(a):
    def steps_with(more):
        with a.ws.writing():
            for number in more:
                a.ws.history.put(f"{number}.md", b"text", a.ws.stamp())
        a.sync()
        a.write("0.md", "more", append=True)
        steps = []
        a.ws.history.db.set_progress_handler(lambda: steps.append(1), 1)
        a.sync()
        a.ws.history.db.set_progress_handler(None, 1)
        return len(steps)

    # A background sync opens the workspace without scanning files/, so this does too.
    a.ws = Workspace(a.ws.settings, scans=False)
    with a.ws:
        a.sync()
        assert steps_with(range(5)) * 1.2 > steps_with(range(5, 300))
