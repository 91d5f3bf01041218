"""Recall, writes and the MCP server in a warm process, and how they grow with the store."""

from __future__ import annotations

import asyncio
import json
import os
import re
import sqlite3
import statistics
import subprocess
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager
from unittest.mock import patch

from benchmarks.store import SAYOU, Store, seconds
from sayou import Workspace
from sayou_core.text.vocabulary import is_stop


def warm(
    store: Store, action: Callable[[Workspace, str], Awaitable[object]], inputs: list[str]
) -> float:
    """The median time of a call through the public library."""

    async def measure() -> float:
        times = []
        async with Workspace() as ws:
            for each in inputs:
                start = time.perf_counter()
                await action(ws, each)
                times.append(time.perf_counter() - start)
        return statistics.median(times)

    with patch.dict(os.environ, SAYOU_HOME=store.env["SAYOU_HOME"]):
        return asyncio.run(measure())


def write(store: Store, texts: list[str]) -> float:
    return warm(store, lambda ws, text: ws.write(f"new/{time.time_ns()}.md", text), texts)


@contextmanager
def raw_query(store: Store, *, keeps_stop_words: bool) -> Iterator[Callable[[str], float]]:
    """The floor: the query's words joined by OR, over the same passages, best 50 by bm25()."""
    with closing(sqlite3.connect(store.scratch / f"raw-{keeps_stop_words}.db")) as db:
        db.execute("ATTACH ? AS ours", (str(store.folder / "index.db"),))
        db.execute("CREATE VIRTUAL TABLE raw USING fts5 (text, tokenize = 'porter unicode61')")
        db.execute("INSERT INTO raw SELECT text FROM ours.passages")
        db.commit()

        def ask(query: str) -> object:
            words = re.findall(r"\w+", query.lower())
            words = [word for word in words if keeps_stop_words or not is_stop(word)] or words
            expression = " OR ".join(f'"{word}"' for word in words)
            sql = "SELECT rowid, text FROM raw WHERE raw MATCH ? ORDER BY rank LIMIT 50"
            return db.execute(sql, (expression,)).fetchall()

        yield lambda query: seconds(ask, query)


def server_megabytes(store: Store, queries: list[str]) -> float:
    """The MCP server's peak resident memory over recalls, searches and writes."""
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "bench", "version": "1"},
    }
    calls = [
        {"name": name, "arguments": arguments}
        for query in queries
        for name, arguments in (
            ("memory_recall", {"query": query}),
            ("workspace_search", {"query": query}),
            ("workspace_write", {"path": "new/by-mcp.md", "content": query}),
        )
    ]
    requests = [("initialize", hello), *(("tools/call", call) for call in calls)]
    with subprocess.Popen(
        [SAYOU], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=store.env
    ) as server:
        assert server.stdin and server.stdout
        for number, (method, params) in enumerate(requests):
            message = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            server.stdin.write(json.dumps(message).encode() + b"\n")
            server.stdin.flush()
            if (reply := json.loads(server.stdout.readline()))["result"].get("isError"):
                raise RuntimeError(reply)
        with open(f"/proc/{server.pid}/status", encoding="utf-8") as status:
            return int(status.read().partition("VmHWM:")[2].split()[0]) / 1024


def report_scale(small: Store, large: Store, texts: list[str], prompts: list[str]) -> None:
    hooks: tuple[list[float], list[float]] = ([], [])
    for prompt in prompts:
        for store, times in zip((small, large), hooks, strict=True):
            times.append(seconds(store.session(SAYOU_BRIEFING_TOKENS="0").prompt, prompt))
    print("\nWith ten times the notes:")
    print(f"  prompt hook  {statistics.median(hooks[1]) / statistics.median(hooks[0]):.2f} x")
    ratios = [write(large, texts[n::5]) / write(small, texts[n::5]) for n in range(5)]
    print(f"  write        {statistics.median(ratios):.2f} x")
    if os.path.exists("/proc/self/status"):
        print(f"  MCP server   {server_megabytes(large, prompts):.0f} MB at most")
    large.insist_on_healthy_hooks()
