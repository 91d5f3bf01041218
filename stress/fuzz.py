"""Generated input: for the parsers by hypothesis, and for the REST API by schemathesis."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from pathlib import Path

import httpx

from examples.session import PLUGIN
from sayou_core.sync import pack
from stress.drive import Drive
from stress.home import expect
from stress.trials import Day, say

_SCHEMATHESIS = Path(sys.prefix, "schemathesis", "bin", "schemathesis")
# Not positive_data_acceptance: no schema can say which texts are paths, or which versions exist.
_CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "ignored_auth",
]
# Left to chance, nearly every request would end at "no such workspace" or "no such note".
_CONFIG = """
hooks = "hooks.py"

[dictionaries.slugs]
values = ["default"]

[dictionaries.paths]
values = ["a.md", "notes/b.md", "notes", "c.png"]

[dictionaries.versions]
values = [1, 2]

[parameters]
"path.slug" = { dictionary = "slugs", probability = 0.9 }
"path.path" = { dictionary = "paths", probability = 0.6 }
"body.source_path" = { dictionary = "paths", probability = 0.6 }
"body.target_path" = { dictionary = "paths", probability = 0.6 }
"query.version_a" = { dictionary = "versions", probability = 0.6 }
"query.version_b" = { dictionary = "versions", probability = 0.6 }
"""
_HOOKS = f"""
import schemathesis
schemathesis.serializer.alias("{pack.MEDIA_TYPE}", "application/octet-stream")
"""


def parsers(day: Day) -> None:
    """The property tests of CI, with far more examples."""
    examples = day.times(400)
    command = [sys.executable, "-m", "pytest", "-q", "tests/fuzz", f"--basetemp={day.scratch}/t"]
    env = os.environ | {"FUZZ_EXAMPLES": str(examples), "FUZZ_SEED": str(day.seed)}
    done = subprocess.run(command, cwd=PLUGIN, env=env, capture_output=True, text=True, check=False)
    with day.trying("properties"):
        expect(done.returncode == 0, done.stdout)
        say("properties", f"{examples:,} examples each: {done.stdout.splitlines()[-1]}")


def rest(day: Day) -> None:
    (day.scratch / "schemathesis.toml").write_text(_CONFIG, encoding="utf-8")
    (day.scratch / "hooks.py").write_text(_HOOKS, encoding="utf-8")
    with Drive(day.scratch / "drive") as drive, day.trying("schemathesis"):
        expect(_SCHEMATHESIS.exists(), "schemathesis is not installed. Run `make stress`.")
        # An admin could revoke the very key that the other requests need, so it goes apart.
        for role, choice in (("writer", "--exclude-path-regex"), ("admin", "--include-path-regex")):
            bearer = f"Bearer {drive.key('acme', role)}"
            for path in ("a.md", "a.md", "notes/b.md"):
                httpx.put(
                    f"{drive.url}/api/v1/workspaces/default/files/{path}",
                    json={"content": "# Queues\nWe chose Redis. See [[b]].\n", "append": True},
                    headers={"Authorization": bearer},
                    trust_env=False,
                    timeout=60,
                ).raise_for_status()
            command = [str(_SCHEMATHESIS), "run", f"{drive.url}/openapi.json", choice, "/keys"]
            command += ["--header", f"Authorization: {bearer}", "--checks", ",".join(_CHECKS)]
            command += f"--max-examples {day.times(50)} --seed {day.seed} --no-color".split()
            command += "--max-redirects 0 --suppress-health-check all --request-timeout 60".split()
            done = subprocess.run(
                command, cwd=day.scratch, env={}, capture_output=True, text=True, check=False
            )
            log = drive.log.read_text(encoding="utf-8")
            expect(done.returncode == 0 and "Traceback" not in log, done.stdout + done.stderr + log)
            figures = re.findall(r"Tested: \d+|\d+ generated.*", done.stdout)
            say(f"as {role}", "; ".join(figures))
        copies = drive.home.root / "drive" / "copies" / "workspaces"
        sound = [_is_sound(drive, copies.parent, copy) for copy in copies.glob("*/*")]
        expect(sound and all(sound), "one of the drive's copies is not sound")


def _is_sound(drive: Drive, home: Path, copy: Path) -> bool:
    drive.home.env["SAYOU_HOME"] = str(home)
    found = drive.home.json("check", "--dry-run", "--org-id", copy.parent.name, "-w", copy.name)
    return not found["problems"]
