"""silo, in a venv and a home of its own, kept running so that its start is not in the latency."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks import peers
from benchmarks.errors import CallError, SetupError
from benchmarks.figures import CHARS_PER_TOKEN
from benchmarks.samb import Conversation

_WORKER = """
import json, sys
answers, sys.stdout = sys.stdout, sys.stderr
from silo import core
for line in sys.stdin:
    name, arguments = json.loads(line)
    try:
        answer = {"result": getattr(core, name)(*arguments)}
    except Exception as error:
        answer = {"error": repr(error)}
    print(json.dumps(answer), file=answers, flush=True)
"""


class Silo:
    def __init__(self, home: Path) -> None:
        python = _python()
        home.mkdir(parents=True, exist_ok=True)
        self._log = home / "stderr.log"
        with self._log.open("wb") as log:
            self._worker = subprocess.Popen(
                [python, "-I", "-c", _WORKER],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=home,
                env={"PATH": os.defpath, "HOME": str(home), "TMPDIR": str(home)},
            )
        self._paths: dict[str, str] = {}

    def store(self, conversations: Sequence[Conversation]) -> None:
        self._paths = {self._call("add", each.note): each.path for each in conversations}

    def recall(self, query: str, budget: int) -> str:
        hits = self._call("search", query)
        text = "\n\n".join(f"[{self._paths[hit['id']]}]\n{hit['content']}" for hit in hits)
        return text[: budget * CHARS_PER_TOKEN]

    def rank(self, query: str) -> list[str]:
        return [self._paths[hit["id"]] for hit in self._call("search", query)]

    def close(self) -> None:
        with suppress(BrokenPipeError), self._worker:
            self._worker.terminate()

    def _call(self, name: str, *arguments: object) -> Any:
        assert self._worker.stdin and self._worker.stdout
        with suppress(BrokenPipeError):  # then there is no answer either
            self._worker.stdin.write(json.dumps([name, arguments]).encode() + b"\n")
            self._worker.stdin.flush()
        if not (line := self._worker.stdout.readline()):
            raise CallError(f"silo ended: {self._log.read_text('utf-8', 'replace')[-250:]}")
        if "error" in (answer := json.loads(line)):
            raise CallError(f"silo: {answer['error']}")
        return answer["result"]


@cache
def _python() -> Path:
    try:
        return peers._install("silo") / "python"
    except (subprocess.CalledProcessError, OSError) as error:
        raise SetupError(f"Cannot install silo: {error} Leave it out of --adapter.") from None
