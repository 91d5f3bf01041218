"""How long each hook takes as a whole process, against starting Python with json and sqlite3."""

from __future__ import annotations

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import corpus
from examples.session import Session, environment

FLOOR = "python -I -c 'import json, sqlite3'"
TARGETS = {"capture, edit": 1.5, "capture, failing command": 1.5, "prompt": 3}
_ERROR = "collected 40 items\n" * 50 + "FAILED tests/test_a.py::test_b - assert 1 == 2"
_REPLY = "I moved batch {} to the new plan and checked each invoice against the ledger. " * 4


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def fill(scratch: Path, env: dict[str, str], source: list[str], count: int) -> None:
    for path, text in corpus.notes(source, count):
        file = scratch / "sayou/workspaces/local/default/files" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    time.sleep(2)  # files this fresh would be read again by the next scan
    status = [sys.executable, "-m", "sayou_core", "status"]
    subprocess.run(status, env=env, check=True, stdout=subprocess.DEVNULL)


def measure(project: Path, env: dict[str, str], prompts: list[str]) -> dict[str, list[float]]:
    """Each round runs every case once, so that the machine's noise falls on all alike."""
    times: dict[str, list[float]] = defaultdict(list)
    floor = [sys.executable, "-I", "-c", "import json, sqlite3"]
    offers = 0
    for prompt in prompts:
        session = Session(project, env)
        times[FLOOR].append(seconds(partial(subprocess.run, floor, env=env, capture_output=True)))
        times["session start"].append(seconds(session.start))
        start = time.perf_counter()
        offers += bool(session.prompt(prompt))
        times["prompt"].append(time.perf_counter() - start)
        times["capture, edit"].append(seconds(partial(session.edit, "shop/cart.py")))
        failing = partial(session.run, "API_KEY=abc123 pytest tests", _ERROR, exit_code=1)
        times["capture, failing command"].append(seconds(failing))
        times["stop"].append(seconds(partial(session.reply, _REPLY)))
    print(f"The prompt hook offered passages for {offers} of {len(prompts)} prompts.")
    return times


def long_session(project: Path, env: dict[str, str], scratch: Path, turns: int) -> None:
    """The last turns of a long session, alternating with the first turns of a new one."""
    store = scratch / "sayou/workspaces/local/default"
    old, new = Session(project, env), Session(project, env)

    def turn(session: Session, number: int) -> float:
        session.prompt(f"Move customer batch {number} to the new billing plan")
        return seconds(partial(session.reply, _REPLY.replace("{}", str(number))))

    before = (store / "history.db").stat().st_size
    for number in range(turns - 20):
        turn(old, number)
    growth = (store / "history.db").stat().st_size - before
    size = max(note.stat().st_size for note in store.glob("files/projects/*/sessions/*.md"))
    late, early = zip(*((turn(old, turns + n), turn(new, n)) for n in range(20)), strict=True)
    ratio = statistics.median(late) / statistics.median(early)
    print(f"\nStop near turn {turns} takes {ratio:.2f} x what it takes in the first 20 turns.")
    print(
        f"{turns - 20} turns made a note of {size // 1024} KiB and {growth // 1024} KiB of history."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=60)
    parser.add_argument("--turns", type=int, default=300, help="of the long session; 0 skips it")
    parser.add_argument("--prose", type=Path, help="a folder of Markdown to draw the notes from")
    options = parser.parse_args()
    source = corpus.paragraphs(options.prose)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        env, project = environment(scratch), scratch / "shop"
        subprocess.run(["git", "init", "-q", project], env=env, check=True)
        print(f"Storing {options.notes:,} notes ...")
        fill(scratch, env, source, options.notes)
        times = measure(project, env, corpus.prompts(source, options.rounds))
        print(f"\n{'':36}{'median ms':>10}{'p95 ms':>8}{'x floor':>9}{'target':>8}")
        for case, samples in times.items():
            median, p95 = statistics.median(samples), statistics.quantiles(samples, n=20)[-1]
            ratio = median / statistics.median(times[FLOOR])
            target = TARGETS.get(case, "")
            print(f"{case:36}{median * 1000:10.0f}{p95 * 1000:8.0f}{ratio:9.2f}{target:>8}")
        if options.turns > 20:
            long_session(project, env, scratch, options.turns)
        if (log := scratch / "sayou/state/hooks.log").exists():
            sys.exit(f"Hooks failed, so these times mean nothing:\n{log.read_text('utf-8')}")


if __name__ == "__main__":
    main()
