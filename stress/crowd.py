"""Many sessions on one store, and what is left running when clients die."""

from __future__ import annotations

import ctypes
import os
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from examples.session import HOOKS, Session
from sayou_core.capture import health
from stress import work
from stress.drive import Drive
from stress.home import SAYOU, Home, expect
from stress.server import Server
from stress.trials import Day, say

_SESSIONS = 8
_SET_CHILD_SUBREAPER = 36
_LINGER = 60  # seconds; a background sync may have ten minutes, but not for so little


def sessions(day: Day) -> None:
    """Each has its hooks and its MCP server, and all append to one note. Nobody pauses."""
    home, turns = day.home(), day.times(15)
    work.fill(home, day.chance, 200)
    took: dict[str, list[float]] = defaultdict(list)
    servers = [Server(home) for _ in range(_SESSIONS)]

    def play(number: int) -> list[str]:
        session, lines = Session(home.project, home.env), []

        def send(event: str, fields: dict[str, object]) -> None:
            start = time.monotonic()
            session.send(event, **fields)
            took[event].append(time.monotonic() - start)

        send("SessionStart", {"source": "startup"})
        for mark in (f"s{number}t{turn}x" for turn in range(turns)):
            for event, fields, line in work.turn(home.project, mark):
                send(event, fields)
                lines.append(line)
            servers[number].call("workspace_write", path="log.md", content=mark, append=True)
            servers[number].call("workspace_search", query="invoice ledger")
        send("SessionEnd", {})
        return lines

    with day.trying("sessions"):
        try:
            with ThreadPoolExecutor(_SESSIONS) as pool:
                lines = [line for played in pool.map(play, range(_SESSIONS)) for line in played]
        finally:
            for server in servers:
                server.close()
        log = Path(health.log_path(str(home.root)))
        gave_up = log.read_text(encoding="utf-8").splitlines() if log.exists() else []
        Session(home.project, home.env).start()
        notes = home.notes()
        logged, shared = work.logs(notes), notes["log.md"].split()
        wrong = [line for line in lines if logged.count(line) != 1]
        expect(not wrong, f"lost or doubled: {wrong}; the hooks' log has {gave_up}")
        expect(len(set(shared)) == len(shared) == _SESSIONS * turns, "an append is lost")
        expect(sum("/sessions/" in path for path in notes) == _SESSIONS, "a session has two notes")
        say("sessions", f"all {len(lines)} events and {len(shared)} appends are there, once each")
        for event, times in took.items():
            allowed, middle = HOOKS[event][0]["hooks"][0]["timeout"], sorted(times)[len(times) // 2]
            say(event, f"median {middle:.2f} s, slowest {max(times):.2f} s, of {allowed} s allowed")
            expect(max(times) < allowed, f"{event} held its client up")
        say("hooks that gave up", "; ".join([str(len(gave_up)), *gave_up[:3]]))


def orphans(day: Day) -> None:
    """We adopt whatever is orphaned, so none of it can go unseen."""
    expect(ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0, "prctl failed")
    with Drive(day.scratch / "drive") as drive:
        home = day.home()
        home.env |= {"SAYOU_SYNC_URL": drive.url, "SAYOU_API_KEY": drive.key("acme")}
        with day.trying("clients"):
            _clients(home, day.times(20), drive)
    with day.trying("clients, with the drive down"):
        _clients(home, day.times(4), drive)
    with day.trying("an import"):
        home = day.home()
        notes = {f"{n}.md": work.prose(day.chance) for n in range(3000)}
        command = [str(SAYOU), "import", "folder", str(work.vault(home.outside / "vault", notes))]
        with subprocess.Popen(command, env=home.env, stdout=sys.stderr) as importer:
            while importer.poll() is None and not (home.store / "index.db").exists():
                time.sleep(0.01)
            importer.kill()
        expect(importer.returncode < 0, "the import ended before it could be killed")
        say("an import", _outliving(drive))


def _clients(home: Home, count: int, drive: Drive) -> None:
    servers = []
    for number in range(count):
        Session(home.project, home.env).start()
        servers.append(Server(home))
        servers[-1].call("workspace_write", path=f"{count}-{number}.md", content="A note.")
        servers[-1].abandon()
    state = "up" if drive.process.returncode is None else "down"
    say(f"{count} clients, drive {state}", _outliving(drive))


def _outliving(drive: Drive) -> str:
    start, seen = time.monotonic(), set[int]()
    while children := _children() - {drive.process.pid}:
        seen |= {child for child in children if not os.waitpid(child, os.WNOHANG)[0]}
        if time.monotonic() - start > _LINGER:
            for child in _children() - {drive.process.pid}:
                os.kill(child, 9)
            expect(False, f"{len(children)} processes outlived their clients by {_LINGER} s")
        time.sleep(0.02)
    return f"{len(seen)} still running at the end; none {time.monotonic() - start:.1f} s later"


def _children() -> set[int]:
    listing = ["ps", "-o", "pid=", "--ppid", str(os.getpid())]
    with subprocess.Popen(listing, stdout=subprocess.PIPE) as lister:
        return set(map(int, lister.communicate()[0].split())) - {lister.pid}
