"""A scratch home: running sayou in it, and looking at what it holds."""

from __future__ import annotations

import io
import json
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, NoReturn
from unittest.mock import patch

from examples.session import environment
from sayou_core import __main__ as entry
from sayou_core.capture import health
from sayou_core.system import settings
from sayou_core.workspace import check
from sayou_core.workspace.core import Workspace

SAYOU = Path(sys.executable).with_name("sayou")
_HUNG = 120  # seconds


class FaultError(Exception):
    """A promise is broken."""


def expect(holds: object, fault: str) -> None:
    if not holds:
        raise FaultError(fault)


class Call(NamedTuple):
    """One run of `sayou`. Calls with one label take about the same time."""

    label: str
    arguments: list[str]
    stdin: bytes = b""


class Outcome(NamedTuple):
    code: int
    output: str
    seconds: float  # from its first use of the home

    @property
    def was_killed(self) -> bool:
        return self.code == -signal.SIGKILL


@dataclass
class Home:
    """`outside` is for what must stay writable when the home's own disk is not."""

    root: Path
    outside: Path

    def __post_init__(self) -> None:
        self.root.mkdir(parents=True)
        self.project = self.outside / "shop"
        self.project.mkdir(parents=True)
        self.store = self.root / "workspaces" / "local" / "default"
        self.env = environment(self.outside) | {"SAYOU_HOME": str(self.root)}

    def attempt(
        self,
        call: Call,
        *,
        inside: Callable[[], object] = lambda: None,
        meanwhile: Callable[[int], object] = lambda _: None,
    ) -> Outcome:
        """Run the real entry point in a fork, which has no imports to wait for.

        `inside` runs in the child first. `meanwhile` gets its id once it has touched the home.
        """
        (started, starts), (output, outputs) = os.pipe(), os.pipe()
        if not (child := os.fork()):
            self._be_sayou(call, inside, starts, outputs)
        os.close(starts)
        os.close(outputs)
        with open(started, "rb") as sign, open(output, encoding="utf-8") as text:
            sign.read(1)
            start = time.monotonic()
            meanwhile(child)
            said = text.read()
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        expect(code in (0, 1, -signal.SIGKILL), f"{call.label} ended with {code}: {said}")
        expect("Traceback" not in said, f"{call.label} crashed: {said}")
        return Outcome(code, said, time.monotonic() - start)

    def _be_sayou(
        self, call: Call, inside: Callable[[], object], starts: int, outputs: int
    ) -> NoReturn:
        code, root, has_started = 1, str(self.root), False

        def watch(event: str, arguments: tuple[Any, ...]) -> None:
            nonlocal has_started
            if not has_started and event == "open" and str(arguments[0]).startswith(root):
                has_started = bool(os.write(starts, b"."))

        try:
            signal.alarm(_HUNG)
            os.dup2(outputs, 1)
            os.dup2(outputs, 2)
            os.chdir(self.project)
            os.environ.clear()
            os.environ.update(self.env)
            sys.argv = ["sayou", *call.arguments]
            sys.stdin = io.TextIOWrapper(io.BytesIO(call.stdin))
            sys.stdout = sys.stderr = os.fdopen(outputs, "w", encoding="utf-8")
            sys.addaudithook(watch)
            inside()
            entry.main()
        except SystemExit as end:
            code = end.code if isinstance(end.code, int) else 1
            if isinstance(end.code, str):
                print(end.code, file=sys.stderr)
        except BaseException:
            traceback.print_exc()
        finally:
            sys.stdout.flush()
            os._exit(code)

    def run(self, *arguments: object, stdin: bytes = b"") -> str:
        """With nothing in its way, so it must succeed."""
        call = Call(" ".join(map(str, arguments)), list(map(str, arguments)), stdin)
        done = self.attempt(call)
        expect(done.code == 0, f"`sayou {call.label}` failed: {done.output}")
        return done.output

    def json(self, *arguments: object) -> Any:
        return json.loads(self.run(*arguments, "--json"))

    @contextmanager
    def open(self) -> Iterator[Workspace]:
        with patch.dict(os.environ, self.env, clear=True), Workspace(settings.load()) as ws:
            yield ws

    def notes(self, *, but_for: tuple[str, ...] = ()) -> dict[str, bytes]:
        """The current notes, once `sayou check --dry-run` finds nothing and files/ agrees."""
        with self.open() as ws:
            problems = check.check(ws, repair=False)["problems"]
            problems = [found for found in problems if not found["problem"].startswith(but_for)]
            expect(not problems, f"check is not clean: {problems}")
            notes = {head.key: ws.history.read(head) for head in ws.history.all_current()}
        files = self.store / "files"
        shown = {
            path.relative_to(files).as_posix(): path.read_bytes()
            for path in files.rglob("[!.]*")
            if path.is_file()
        }
        expect(shown == notes, f"files/ differs from the history in {differing(shown, notes)}")
        return notes

    def failing(self, hook: str) -> bool:
        """A hook always exits 0. This is how it says that it did not do its work."""
        with patch.dict(os.environ, self.env):
            failure = health.failures(str(self.root)).get(hook)
        expect("A bug" not in str(failure), str(failure))
        return bool(failure)

    def holding(self, text: str) -> list[str]:
        """The files that have these raw bytes."""
        files = (path for path in self.root.rglob("*") if path.is_file())
        return [path.name for path in files if text.encode() in path.read_bytes()]


def differing(one: dict[str, bytes], other: dict[str, bytes]) -> list[str]:
    return sorted({path for path, _ in one.items() ^ other.items()})[:5]
