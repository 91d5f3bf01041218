"""A scratch home with notes in it, and a stopwatch."""

from __future__ import annotations

import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks import corpus
from examples.session import Session, environment

SAYOU = Path(sys.executable).with_name("sayou")
FLOOR = [sys.executable, "-I", "-c", "import json, sqlite3"]


def seconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


class Store:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.env = environment(scratch)
        self.project = scratch / "shop"
        self.folder = scratch / "sayou/workspaces/local/default"
        self.import_seconds = 0.0
        self.run("git", "init", "-q", self.project)

    def run(self, *command: str | Path, stdin: str = "") -> str:
        done = subprocess.run(
            command, input=stdin, env=self.env, capture_output=True, text=True, check=False
        )
        if done.returncode:
            sys.exit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def fill(self, source: list[str], count: int) -> None:
        print(f"Storing {count:,} notes ...", file=sys.stderr)
        corpus.write_folder(self.scratch / "source", source, count)
        self.import_seconds = seconds(self.run, SAYOU, "import", "folder", self.scratch / "source")
        shutil.rmtree(self.scratch / "source")

    def session(self, **settings: str) -> Session:
        return Session(self.project, self.env | settings)

    def insist_on_healthy_hooks(self) -> None:
        if (log := self.scratch / "sayou/state/hooks.log").exists():
            sys.exit(f"Hooks failed, so these figures mean nothing:\n{log.read_text('utf-8')}")
