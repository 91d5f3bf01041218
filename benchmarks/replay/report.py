"""The `replay` part of `make bench`. Each file is one project, replayed in a home of its own."""

from __future__ import annotations

import json
import statistics
import subprocess
from collections import defaultdict
from pathlib import Path

from benchmarks.errors import SetupError
from benchmarks.replay import scores
from benchmarks.replay.player import Json, Player, Told
from examples.session import environment
from sayou_core.text import frontmatter


def report(data: Path | None, scratch: Path, *, is_quick: bool, log: Path | None) -> None:
    files = sorted([*data.glob("*.jsonl"), *data.glob("sessions/*.jsonl")]) if data else []
    if not files:
        raise SetupError("The replay needs sessions/*.jsonl in DATA. See docs/benchmarks.md.")
    print(f"\n{'Project':20}" + "".join(f"{name:>13}" for name in scores.NAMES))
    total: scores.Marks = defaultdict(list)
    for file in files:
        marks = _replay(file, scratch.resolve() / "replay" / file.stem, is_quick, log)
        _print_row(file.stem, marks)
        for name, values in marks.items():
            total[name] += values
    _print_row("all", total)


def _replay(file: Path, home: Path, is_quick: bool, log: Path | None) -> scores.Marks:
    sessions = [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]
    env, project = environment(home), home / "project"
    subprocess.run(["git", "init", "-q", project], env=env, check=True)
    told = [Player(project, env, session, is_quick=is_quick).play() for session in sessions]
    if (failures := home / "sayou/state/hooks.log").exists():
        first = failures.read_text("utf-8").partition("\n")[0]
        raise SetupError(f"Hooks failed, so the figures mean nothing. The first failure: {first}")
    notes, titles = {}, {}
    for path in home.glob("sayou/workspaces/*/*/files/projects/*/sessions/*.md"):
        text = path.read_text("utf-8")
        header = frontmatter.parse(text.split("\n"))
        notes[header.text("session")], titles[header.text("session")] = text, header.text("title")
    if log:
        _write_log(log / file.stem, sessions, told, notes)
    return scores.score(sessions, told, titles)


def _write_log(
    folder: Path, sessions: list[Json], told: list[list[Told]], notes: dict[str, str]
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, (session, items) in enumerate(zip(sessions, told, strict=True), 1):
        parts = [f"=== {i.event} {i.tool} after {i.prompts} prompts\n{i.text}\n" for i in items]
        (folder / f"{number:03}-told.txt").write_text("\n".join(parts), "utf-8", "replace")
        (folder / f"{number:03}-note.md").write_text(notes.get(session["id"], ""), "utf-8")


def _print_row(name: str, marks: scores.Marks) -> None:
    cells = []
    for figure in scores.NAMES:
        mean = statistics.fmean(marks[figure]) if marks[figure] else None
        if figure in ("briefing", "tokens"):
            cells.append(f"{mean:.0f}")
        else:
            cells.append("-" if mean is None else f"{mean:.2f} ({len(marks[figure])})")
    print(f"{name[:19]:20}" + "".join(f"{cell:>13}" for cell in cells), flush=True)
