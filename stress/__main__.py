"""`make stress`"""

from __future__ import annotations

import argparse
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import httpx

import sayou_core
from stress import crowd, fuzz, limits, trials

PARTS: dict[str, Callable[[trials.Day], None]] = {
    "kills": trials.kills,
    "crowd": crowd.sessions,
    "orphans": crowd.orphans,
    "full-disk": trials.full_disk,
    "read-only": trials.read_only,
    "clock": trials.clock,
    "cut-off": trials.cut_off,
    "limits": limits.run,
    "parsers": fuzz.parsers,
    "rest": fuzz.rest,
}
_PART_SECONDS = 1200
_NOT_RUN_HERE = ("sayou_core.agent", "sayou_core.api", "sayou_core.mcp", "sayou_core.web")


def main() -> None:
    parser = argparse.ArgumentParser(description="A bad day; see docs/reliability.md.")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--scale", type=float, default=1, help="multiplies every count")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--within", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--unshared", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if sys.platform != "linux":
        sys.exit("The stress run needs Linux.")
    if options.within:
        _import_everything()
        day = trials.Day(options.within, options.seed, options.scale, options.unshared)
        PARTS[options.only[0]](day)
        sys.exit(bool(day.faults))
    failed = [part for part in options.only if not _passes(part, options.seed, options.scale)]
    if failed:
        sys.exit(f"Faults in: {', '.join(failed)}")
    print("No faults.")


def _passes(part: str, seed: int, scale: float) -> bool:
    """In a process group of its own, so that nothing is left if it hangs or is interrupted."""
    print(part, flush=True)
    start = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="sayou-stress-") as scratch:
        unshare = _namespace(part)
        command = [*unshare, sys.executable, "-m", "stress", *["--unshared"] * bool(unshare)]
        command += ["--only", part]
        command += ["--within", scratch, "--seed", str(seed), "--scale", str(scale)]
        with subprocess.Popen(command, process_group=0, stdin=subprocess.DEVNULL) as child:
            try:
                child.wait(_PART_SECONDS * max(scale, 1))
            except subprocess.TimeoutExpired:
                print("  FAULT: it did not end in time")
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
    print(f"  ({time.monotonic() - start:.0f} s)", flush=True)
    return child.returncode == 0


def _namespace(part: str) -> list[str]:
    """A private place to mount a disk, or for root a user whom permissions do stop."""
    if part == "full-disk":
        command = ["unshare", "--map-root-user", "--mount"]
    elif part == "read-only" and os.geteuid() == 0:
        command = ["unshare", "--map-user=1000", "--map-group=1000"]
    else:
        return []
    with suppress(FileNotFoundError):
        if not subprocess.run([*command, "true"], capture_output=True, check=False).returncode:
            return command
    return []


def _import_everything() -> None:
    """So that a fork spends its life on the work, which is where a kill should land."""
    for module in pkgutil.walk_packages(sayou_core.__path__, "sayou_core."):
        if not module.name.startswith(_NOT_RUN_HERE) and "migrations" not in module.name:
            import_module(module.name)
    httpx.Client(trust_env=False).close()  # which imports its transport


main()
