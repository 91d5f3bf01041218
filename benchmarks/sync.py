"""Measuring the cost of a sync, and a drive under load, with the real servers of the tests."""

from __future__ import annotations

import re
import socket
import statistics
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import httpx

from benchmarks import corpus
from benchmarks.store import SAYOU, Store, seconds
from sayou_core.errors import RemoteError
from sayou_core.store.change import FILE, Change
from sayou_core.store.content import digest
from sayou_core.sync import syncing
from sayou_core.sync.pack import ChangeSet, Item
from sayou_core.sync.remotes.drive_client import DriveRemote
from sayou_core.system.settings import Settings
from sayou_core.text import dates
from sayou_core.workspace import write
from sayou_core.workspace.core import Workspace

# These are imported by name so that mypy skips them, since tests have no type annotations.
servers: Any = import_module("tests.support.servers")
drives: Any = import_module("tests.support.drive")

_ROUNDS = 15
_REQUEST = re.compile(rb"[A-Z]+ /\S* HTTP/1\.1\r\n")


class Meter:
    """A loopback relay that counts the requests and bytes that pass."""

    def __init__(self, url: str, stack: ExitStack) -> None:
        self._listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self._target = "127.0.0.1", int(url.rpartition(":")[2])
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        # For each chunk that passed: whether it starts an HTTP request, and its size.
        self.chunks: list[tuple[bool, int]] = []
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                ends = self._listener.accept()[0], socket.create_connection(self._target)
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self._pump, args=pair, daemon=True).start()

    def _pump(self, source: socket.socket, target: socket.socket) -> None:
        with source, suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(65536):
                self.chunks.append((bool(_REQUEST.match(data)), len(data)))
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def sync(self, ws: Workspace) -> tuple[float, ...]:
        """Sync once, and return the requests, bytes and milliseconds that it took."""
        self.chunks.clear()
        took = seconds(syncing.sync, ws)
        requests = sum(starts_request for starts_request, _ in self.chunks)
        return requests, sum(size for _, size in self.chunks), took * 1000


def report(source: list[str], notes: int, scratch: Path) -> None:
    """Time first syncs as whole commands, and later ones in a workspace that is already open."""
    with ExitStack() as stack:
        s3 = stack.enter_context(servers.s3_server())
        drive = stack.enter_context(drives.serving(scratch / "drive"))
        meters = {"drive": Meter(drive.url, stack), "bucket": Meter(s3.endpoint, stack)}

        def connected(store: Store, kind: str, name: str) -> Store:
            url, key = meters[kind].url, f"{servers.S3_KEY_ID}:{servers.S3_SECRET}"
            if kind == "bucket":
                url = f"s3://{s3.bucket}/{name}?endpoint={url}"
            else:
                key = drive.key(name)
            store.run(SAYOU, "auth", "--url", url, "--key-stdin", stdin=key)
            return store

        small, usual, large = (
            _filled(scratch / f"sync{count}", source, count)
            for count in (notes // 10, notes, notes * 10)
        )
        print(f"\nImporting {notes:,} notes took {usual.import_seconds:.1f} s.")
        for kind in meters:
            for verb, store in (("push", usual), ("pull", Store(scratch / f"new-{kind}"))):
                took = seconds(connected(store, kind, "first").run, SAYOU, "sync")
                if (found := len(list(store.folder.glob("files/notes/*/*")))) != notes:
                    sys.exit(f"After the {verb} there are {found:,} notes.")
                print(f"First {verb}, {kind}: {took:.1f} s, {took / usual.import_seconds:.2f} x")

        print(f"\n{'Sync':24}{'notes':>9}{'requests':>10}{'bytes':>8}{'median ms':>11}")
        for kind, meter in meters.items():
            stores = {notes // 10: small, notes * 10: large}
            for count, store in stores.items():
                connected(store, kind, f"org{count}").run(SAYOU, "sync")
            for (case, count), samples in sorted(_rounds(stores, meter).items()):
                requests, size, took = map(statistics.median, zip(*samples, strict=True))
                print(f"{kind + ', ' + case:24}{count:9,}{requests:10.0f}{size:8,.0f}{took:11.1f}")


def _filled(folder: Path, source: list[str], count: int) -> Store:
    store = Store(folder)
    store.fill(source, count)
    return store


def _rounds(stores: dict[int, Store], meter: Meter) -> dict[tuple[str, int], list[Any]]:
    """Sync the stores in turn, so that noise from the machine affects both alike."""
    found: dict[tuple[str, int], list[Any]] = {}
    with ExitStack() as stack:
        opened = {
            count: stack.enter_context(Workspace(Settings(store.env["SAYOU_HOME"]), scans=False))
            for count, store in stores.items()
        }
        for number in range(_ROUNDS):
            for count, ws in opened.items():
                write.write(ws, "notes/0/0.md", f"Round {number}.", append=True)
                for case in ("one note", "idle"):
                    found.setdefault((case, count), []).append(meter.sync(ws))
    return found


def report_team(source: list[str], scratch: Path, clients: int = 20, writes: int = 25) -> None:
    """Load two instances of a drive. A client switches to the other when its own is killed."""
    texts = [text for _, text in corpus.notes(source, clients * writes)]
    print(
        f"\n{'Clients write by':18}{'writes':>8}{'lost':>6}{'per s':>7}{'p50 ms':>8}{'p95 ms':>8}"
    )
    for way in ("REST", "sync"):
        with _instances(scratch / way) as pair:
            keys = [pair[0].key("acme", f"user{number}") for number in range(clients)]
            load = _Load(pair, scratch / way, len(texts))
            work = partial(load.by_rest if way == "REST" else load.by_sync, texts, writes)
            started = time.perf_counter()
            with ThreadPoolExecutor(clients) as pool:
                list(pool.map(work, range(clients), keys))
            took = time.perf_counter() - started
            lost = load.lost(keys[0])
        middle, p95 = (1000 * statistics.quantiles(load.times, n=20)[n] for n in (9, 18))
        count = len(load.times)
        print(f"{way:18}{count:8,}{lost:6}{count / took:7.1f}{middle:8.0f}{p95:8.0f}")
        if lost or pair[0].process.returncode != -9:
            sys.exit("Acknowledged writes were lost, or no instance was killed.")


@contextmanager
def _instances(folder: Path) -> Iterator[tuple[Any, Any]]:
    with servers.postgres_server() as new_database, servers.s3_server() as s3:
        env = s3.env | {"SAYOU_DATABASE_URL": new_database()}
        with drives.serving(folder / "1", **env) as one, drives.serving(folder / "2", **env) as two:
            yield one, two


class _Load:
    """Writes to one workspace. The first instance gets SIGKILL once half are acknowledged."""

    def __init__(self, pair: tuple[Any, Any], folder: Path, total: int) -> None:
        self._pair, self._folder, self._total = pair, folder, total
        self._acknowledged: dict[str, str] = {}
        self.times: list[float] = []

    def by_rest(self, texts: list[str], writes: int, client: int, key: str) -> None:
        with self._pair[client % 2].client(key) as api:
            for path, text in self._timed_writes(texts, writes, client):
                put = partial(api.put, f"/workspaces/default/files/{path}", json={"content": text})
                try:
                    put().raise_for_status()
                except httpx.TransportError:
                    api.base_url = f"{self._pair[1].url}/api/v1"
                    put().raise_for_status()

    def by_sync(self, texts: list[str], writes: int, client: int, key: str) -> None:
        """Push packs directly. Real copies for all the clients would compete for the CPU."""
        remotes = [DriveRemote(self._pair[n].url, "default", key) for n in (client % 2, 1)]
        with closing(remotes[0]), closing(remotes[1]):
            for path, text in self._timed_writes(texts, writes, client):
                name = digest(data := text.encode())
                draft = Change(
                    0, "", FILE, path, name, (), dates.now(), f"user{client}", None, {}, 0
                )
                change_set = ChangeSet([Item(draft._replace(id=draft.computed_id()))], {name: data})
                try:
                    receipt = remotes[0].push(change_set, "")
                except RemoteError:
                    remotes[0] = remotes[1]
                    receipt = remotes[0].push(change_set, "")
                if receipt.stored != set(change_set.ids):
                    raise RemoteError(f"{path} was refused.")

    def _timed_writes(
        self, texts: list[str], writes: int, client: int
    ) -> Iterator[tuple[str, str]]:
        for number in range(client * writes, (client + 1) * writes):
            started = time.perf_counter()
            yield (path := f"notes/{number}.md"), texts[number]
            self.times.append(time.perf_counter() - started)
            self._acknowledged[path] = texts[number]
            if len(self.times) >= self._total / 2:
                self._pair[0].process.kill()

    def lost(self, key: str) -> int:
        """Count the acknowledged writes that a new machine does not get when it syncs."""
        new = Store(self._folder / "new")
        new.env |= {"SAYOU_SYNC_URL": self._pair[1].url, "SAYOU_API_KEY": key}
        new.run(SAYOU, "sync")
        files = ((new.folder / "files" / path, text) for path, text in self._acknowledged.items())
        return sum(not file.exists() or file.read_bytes() != text.encode() for file, text in files)
