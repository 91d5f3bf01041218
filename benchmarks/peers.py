"""The same work by silo and by sayou 0.2.2, each from PyPI in a venv and a home of its own."""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks import corpus, operations
from benchmarks.store import SAYOU, Store, seconds

_VENVS = Path(__file__).resolve().parent.parent / ".tools" / "peers"
_REQUIREMENTS = {"silo": ["silo-memory==0.3.5"], "original": ["sayou==0.2.2", "mcp<2"]}
_ORIGINAL_NOTES = 1000  # it would take a quarter of an hour to load 10,000

Timer = Callable[[str], float]

# Each answers a line of JSON with the seconds that one call took. Both sayous run the same one.
_SILO = """
import json, sys, time
from silo import core
for line in sys.stdin:
    start = time.perf_counter()
    core.search(json.loads(line))
    print(time.perf_counter() - start, flush=True)
"""
_SAYOU = """
import asyncio, json, sys, time
from sayou import Workspace
async def main():
    async with Workspace() as ws:
        for line in sys.stdin:
            text, start = json.loads(line), time.perf_counter()
            await {}
            print(time.perf_counter() - start, flush=True)
asyncio.run(main())
"""
_RECALL = _SAYOU.format("ws.recall(text)")
_WRITE = _SAYOU.format("ws.write(f'new/{time.time_ns()}.md', text)")


def report(store: Store, source: list[str], notes: int) -> None:
    print(f"\n{'':16}{'ours ms':>9}  {'peer':8}{'its ms':>9}{'x faster':>10}")
    _against_silo(store, source, notes)
    _against_original(store, source)
    print(f"* with {_ORIGINAL_NOTES:,} notes")
    queries = corpus.queries(source, 200)
    for label, keeps in (("as typed", True), ("without stop words", False)):
        with (
            operations.raw_query(store, keeps_stop_words=keeps) as raw,
            _warm(store, Path(sys.executable), _RECALL) as recall,
        ):
            ours, floor = _in_turns(recall, raw, queries, 20)
        print(
            f"Warm recall is {ours / floor:.2f} x a raw FTS5 query {label} ({floor * 1e3:.1f} ms)"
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


def _against_silo(store: Store, source: list[str], notes: int) -> None:
    home, programs = Store(store.scratch / "silo"), _install("silo")
    silo = programs / "silo"
    (memories := home.scratch / ".silo/memories").mkdir(parents=True)
    for number, (_, text) in enumerate(corpus.notes(source, notes)):
        header = (
            f"id: {number:012x}\ntags: topic{number % 50}\ncreated_at: 2026-01-01T00:00:00+00:00"
        )
        body = text.split("---\n", 2)[2]
        (memories / f"{number:012x}.md").write_text(f"---\n{header}\n---\n{body}", "utf-8")

    reindex = seconds(home.run, silo, "reindex")
    (after := Store(store.scratch / "again")).fill(source, notes)
    _row("import", "silo", (store.import_seconds + after.import_seconds) / 2, reindex)

    def their_hook(prompt: str) -> float:
        return seconds(lambda: home.run(silo, "hook-search", stdin=json.dumps({"prompt": prompt})))

    session, prompts = store.session(SAYOU_BRIEFING_TOKENS="0"), corpus.prompts(source, 20)
    _row(
        "prompt hook", "silo", *_in_turns(lambda p: seconds(session.prompt, p), their_hook, prompts)
    )
    queries = corpus.queries(source, 60)
    cold = _in_turns(
        lambda query: seconds(store.run, SAYOU, "recall", "--", query),
        lambda query: seconds(home.run, silo, "search", "--", query),
        queries[:20],
    )
    _row("cold recall", "silo", *cold)
    with (
        _warm(store, Path(sys.executable), _RECALL) as ours,
        _warm(home, programs / "python", _SILO) as theirs,
    ):
        _row("warm recall", "silo", *_in_turns(ours, theirs, queries, 10))


def _against_original(store: Store, source: list[str]) -> None:
    home, programs = Store(store.scratch / "original"), _install("original")
    texts = [text for _, text in corpus.notes(source, _ORIGINAL_NOTES + 200)]
    with (
        _warm(store, Path(sys.executable), _WRITE) as ours,
        _warm(home, programs / "python", _WRITE) as theirs,
    ):
        for text in texts[:_ORIGINAL_NOTES]:
            theirs(text)
        _row("durable write", "0.2.2 *", *_in_turns(ours, theirs, texts[_ORIGINAL_NOTES:], 20))

    def their_hook(line: str) -> None:
        """Its plugin is not on PyPI. These are the two commands that add a line to its log."""
        log = home.run(programs / "sayou", "file", "read", "activity.md")
        home.run(programs / "sayou", "file", "write", "activity.md", "-", stdin=log + line)

    home.run(programs / "sayou", "file", "write", "activity.md", "# Today")
    session = store.session()
    times = _in_turns(
        lambda path: seconds(session.edit, path), lambda p: seconds(their_hook, p), ["a.py"] * 9
    )
    _row("capture hook", "0.2.2 *", *times)


def _in_turns(ours: Timer, theirs: Timer, inputs: list[str], turn: int = 1) -> tuple[float, float]:
    """Both medians over the same inputs. Taking turns lets the machine's moods fall on both."""
    times: tuple[list[float], list[float]] = ([], [])
    for start in range(0, len(inputs), turn):
        for timer, taken in zip((ours, theirs), times, strict=True):
            taken.extend(map(timer, inputs[start : start + turn]))
    return statistics.median(times[0]), statistics.median(times[1])


@contextmanager
def _warm(home: Store, python: Path, script: str) -> Iterator[Timer]:
    command = [str(python), "-I", "-c", script]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=home.env, text=True) as process:

        def call(text: str) -> float:
            assert process.stdin and process.stdout
            print(json.dumps(text), file=process.stdin, flush=True)
            return float(process.stdout.readline())

        call("warming up")
        yield call


def _row(label: str, peer: str, ours: float, theirs: float) -> None:
    print(f"{label:16}{ours * 1000:9.1f}  {peer:8}{theirs * 1000:9.0f}{theirs / ours:10.1f}")
