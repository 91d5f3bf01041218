"""The same work by silo and by sayou 0.2.2, each from PyPI in a venv and a home of its own."""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path

from benchmarks import corpus, operations
from benchmarks.store import SAYOU, Store, median, seconds

_VENVS = Path(__file__).resolve().parent.parent / ".tools" / "peers"
_REQUIREMENTS = {"silo": ["silo-memory==0.3.5"], "original": ["sayou==0.2.2", "mcp<2"]}
_ORIGINAL_NOTES = 1000  # it would take a quarter of an hour to load 10,000
_PEER_ROUNDS = 9

_SILO_WARM = """
import json, statistics, sys, time
from silo import core
times = []
for query in json.load(sys.stdin):
    start = time.perf_counter()
    core.search(query)
    times.append(time.perf_counter() - start)
print(statistics.median(times))
"""
_ORIGINAL_WRITES = """
import asyncio, json, statistics, sys, time
from sayou import Workspace
async def main():
    times = []
    async with Workspace() as ws:
        for path, text in json.load(sys.stdin):
            start = time.perf_counter()
            await ws.write(path, text)
            times.append(time.perf_counter() - start)
    print(statistics.median(times[-100:]))
asyncio.run(main())
"""


def report(store: Store, source: list[str], notes: int) -> None:
    queries, prompts = corpus.queries(source, 200), corpus.prompts(source, 30)
    texts = [text for _, text in corpus.notes(source, 200)]
    silo = _silo(Store(store.scratch / "silo"), source, notes, queries, prompts)
    original = _original(Store(store.scratch / "original"), source)
    session = store.session(SAYOU_BRIEFING_TOKENS="0")
    recall = operations.recall(store, queries)
    cold = median(lambda query: store.run(SAYOU, "recall", "--", query), queries[:30])
    rows = [
        ("prompt hook", median(session.prompt, prompts), "silo", silo["hook"]),
        ("capture hook", median(session.edit, ["a.py"] * 30), "0.2.2 *", original["hook"]),
        ("warm recall", recall, "silo", silo["warm"]),
        ("durable write", operations.write(store, texts), "0.2.2 *", original["write"]),
        ("cold recall", cold, "silo", silo["cold"]),
        ("import", store.import_seconds, "silo", silo["reindex"]),
    ]
    print(f"\n{'':16}{'ours ms':>9}  {'peer':8}{'its ms':>9}{'x faster':>10}")
    for label, ours, peer, theirs in rows:
        print(f"{label:16}{ours * 1000:9.1f}  {peer:8}{theirs * 1000:9.0f}{theirs / ours:10.1f}")
    print(f"* with {_ORIGINAL_NOTES:,} notes")
    for label, keeps in (("as typed", True), ("without stop words", False)):
        raw = operations.raw_query(store, queries, keeps_stop_words=keeps)
        print(
            f"Warm recall is {recall / raw:.2f} x a raw FTS5 query {label} ({raw * 1000:.1f} ms)."
        )
    store.insist_on_healthy_hooks()


def _install(name: str) -> Path:
    uv, programs = Path(sys.executable).with_name("uv"), _VENVS / name / "bin"
    # silo needs a SQLite that can load extensions, which pyenv's Python lacks.
    python = "/usr/bin/python3" if Path("/usr/bin/python3").exists() else sys.executable
    subprocess.run(
        [uv, "venv", "-q", "--allow-existing", "-p", python, programs.parent], check=True
    )
    subprocess.run(
        [uv, "pip", "install", "-q", "-p", programs / "python", *_REQUIREMENTS[name]], check=True
    )
    return programs


def _silo(
    home: Store, source: list[str], notes: int, queries: list[str], prompts: list[str]
) -> dict[str, float]:
    print("Measuring silo ...", flush=True)
    programs = _install("silo")
    (memories := home.scratch / ".silo/memories").mkdir(parents=True)
    for number, (_, text) in enumerate(corpus.notes(source, notes)):
        header = (
            f"id: {number:012x}\ntags: topic{number % 50}\ncreated_at: 2026-01-01T00:00:00+00:00"
        )
        body = text.split("---\n", 2)[2]
        (memories / f"{number:012x}.md").write_text(f"---\n{header}\n---\n{body}", "utf-8")

    def hook(prompt: str) -> None:
        home.run(programs / "silo", "hook-search", stdin=json.dumps({"prompt": prompt}))

    queries = queries[:_PEER_ROUNDS]
    return {
        "reindex": seconds(home.run, programs / "silo", "reindex"),
        "hook": median(hook, prompts[:_PEER_ROUNDS]),
        "cold": median(lambda query: home.run(programs / "silo", "search", "--", query), queries),
        "warm": float(
            home.run(programs / "python", "-I", "-c", _SILO_WARM, stdin=json.dumps(queries))
        ),
    }


def _original(home: Store, source: list[str]) -> dict[str, float]:
    print("Measuring sayou 0.2.2 ...", flush=True)
    programs = _install("original")
    notes = json.dumps([*corpus.notes(source, _ORIGINAL_NOTES), ("activity.md", "# Today")])
    write = float(home.run(programs / "python", "-I", "-c", _ORIGINAL_WRITES, stdin=notes))

    def hook(line: str) -> None:
        """Its plugin is not on PyPI. These are the two commands that add a line to its log."""
        log = home.run(programs / "sayou", "file", "read", "activity.md")
        home.run(programs / "sayou", "file", "write", "activity.md", "-", stdin=log + line)

    return {"write": write, "hook": median(hook, ["- edited a.py"] * _PEER_ROUNDS)}
