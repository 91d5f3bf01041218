"""Input past each stated limit, given to a process that has little memory."""

from __future__ import annotations

import gzip
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import httpx

from stress import work
from stress.drive import Drive
from stress.home import SAYOU, Home, expect
from stress.trials import Day, say

MIB = 2**20
_CAP = ["prlimit", f"--data={512 * MIB}"]
_HUGE = 4096 * MIB
_ENDLESS = Path("/dev/zero")
_SECONDS = 30
_SET = """import asyncio, sys, sayou
async def main():
    async with sayou.Workspace() as ws:
        await ws.kv_set("k", "v" * 64 * 2**20)
try:
    asyncio.run(main())
except sayou.errors.SayouError as error:
    sys.exit(str(error))"""


class Case(NamedTuple):
    label: str
    command: list[object]
    answer: str  # part of what it must say
    stdin: Path | bytes = b""
    code: int = 1


def run(day: Day) -> None:
    home = day.home()
    before = work.fill(home, day.chance, 3, b"a" * 60 + b"!\n")
    for case in _cases(home.outside):
        with day.trying(case.label):
            _try(home, case)
            expect(home.notes() == before, "what was refused changed the notes")
    for case in _accepted():
        with day.trying(case.label):
            _try(day.home(), case)
    with day.trying("a file put in files/"):
        _sparse(home.store / "files" / "huge.md")
        _try(home, Case("a file put in files/", [SAYOU, "check"], "over 64 MiB"))
    with day.trying("a hook's input"):
        _try(home, Case("a hook's input", [SAYOU, "hook"], "", _ENDLESS, 0))
        expect(home.failing("input"), "the hook did not record its failure")
    _requests(day)


def _try(home: Home, case: Case) -> None:
    stdin = case.stdin if isinstance(case.stdin, Path) else home.outside / "stdin"
    if isinstance(case.stdin, bytes):
        stdin.write_bytes(case.stdin)
    start = time.monotonic()
    with open(stdin, "rb") as source:
        done = subprocess.run(
            ["timeout", "--signal=KILL", str(_SECONDS), *_CAP, *map(str, case.command)],
            stdin=source, env=home.env, cwd=home.project, capture_output=True, check=False,
        )  # fmt: skip
    said, took = (done.stdout + done.stderr).decode(), time.monotonic() - start
    is_right = done.returncode == case.code and case.answer in said and "Traceback" not in said
    expect(is_right, f"exit {done.returncode} after {took:.1f} s: {said[-600:]}")
    say(case.label, f"{took:.1f} s")


def _cases(folder: Path) -> Iterator[Case]:
    write: list[object] = [SAYOU, "file", "write", "a.md", "-"]
    aliases = "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n}, ' * 9}]\n" for n in range(20))
    yield Case("an endless file", write, "over 64 MiB", _ENDLESS)
    yield Case("an endless append", [*write, "--append"], "over 64 MiB", _ENDLESS)
    yield Case("a path", [SAYOU, "file", "write", "a" * 100_000, "text"], "over 1,024 bytes")
    yield Case("a key", [SAYOU, "kv", "set", "k" * 100_000, "1"], "1,024 characters")
    yield Case("a value", [sys.executable, "-c", _SET], "over 8 MiB")
    for label, header, answer in (
        ("long frontmatter", "a:\n" * 20 * MIB, "over 256 KiB"),
        ("deep frontmatter", "a: " + "[" * 100_000, "over 32 levels"),
        ("aliases in frontmatter", f"k0: &k0 x\n{aliases}", "50,000 values"),
    ):
        yield Case(label, write, answer, f"---\n{header}\n---\n".encode())
    purge = [SAYOU, "file", "purge", "--text", "-", "--yes"]
    yield Case("an endless text to purge", purge, "over 64 MiB", _ENDLESS)
    vault = _sparse(folder / "vault" / "huge.md").parent
    yield Case("an imported file", [SAYOU, "import", "folder", vault], "over 64 MiB")
    line = _sparse(folder / "long.jsonl", 1024 * MIB)
    yield Case("a transcript's line", [SAYOU, "import", "transcripts", line], "4 MiB", code=0)
    (bundle := folder / "bomb.bundle").write_bytes(_bomb())
    yield Case("a bundle", [SAYOU, "import", "bundle", bundle], "too large when unpacked")
    yield Case("a slow pattern", [SAYOU, "file", "grep", "--regex", "(a|aa)+$"], "over 5 s")
    yield Case("a large pattern", [SAYOU, "file", "grep", "--regex", "(a{9999}){9999}"], "large")
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT"
    yield Case("a slow query", [SAYOU, "sql", f"{endless} max(i) FROM n"], "over 10 s")
    yield Case("a large answer", [SAYOU, "sql", f"{endless} zeroblob(9000000) FROM n"], "64 MiB")
    sort = f"{endless} i FROM n ORDER BY randomblob(1000000) LIMIT 1 OFFSET 99999"
    yield Case("a large sort", [SAYOU, "sql", sort], "memory")


def _accepted() -> Iterator[Case]:
    """Just inside the limit, in the shapes that cost the most."""
    write: list[object] = [SAYOU, "file", "write", "a.md", "-"]
    yield Case("accepted: 64 MiB of lines", write, "version_id", b"ab cd e\n" * 8 * MIB, 0)
    yield Case("accepted: 64 MiB, one line", write, "version_id", b"a" * 64 * MIB, 0)


def _sparse(path: Path, size: int = _HUGE) -> Path:
    path.parent.mkdir(exist_ok=True)
    with open(path, "wb") as file:
        file.truncate(size)
    return path


def _bomb() -> bytes:
    """A pack that unpacks to 4 GiB."""
    zeros = gzip.compress(bytes(32 * MIB))
    heads = (json.dumps({"hash": f"{n:064x}", "size": 32 * MIB}) + "\n" for n in range(128))
    contents = (gzip.compress(head.encode()) + zeros for head in heads)
    return gzip.compress(b'{"sayou_pack":1}\n') + b"".join(contents)


def _requests(day: Day) -> None:
    def stream(mebibytes: int) -> Iterator[bytes]:
        return (b" " * MIB for _ in range(mebibytes))

    deep = b'{"value": %s}' % (b"[" * 300 + b"]" * 300)
    with Drive(day.scratch / "drive", _CAP) as drive:
        headers = {"Authorization": f"Bearer {drive.key('acme')}"}
        headers |= dict.fromkeys(("Content-Type", "Accept"), "application/json")
        api = f"{drive.url}/api/v1"
        with httpx.Client(base_url=api, headers=headers, trust_env=False, timeout=60) as client:
            for label, method, path, body, status in (
                ("a request", "PUT", "workspaces/default/files/a.md", stream(600), 413),
                ("a request to MCP", "POST", "mcp", stream(600), 413),
                ("a deep value", "PUT", "workspaces/default/kv/k", iter([deep]), 400),
                ("a pushed pack", "POST", "workspaces/default/changes", iter([_bomb()]), 400),
            ):
                with day.trying(label):
                    start = time.monotonic()
                    answer = client.request(method, path, content=body)
                    expect(answer.status_code == status, f"{answer.status_code}: {answer.text}")
                    say(label, f"{time.monotonic() - start:.1f} s")
                    expect(client.get("me").is_success, "the drive did not go on")
