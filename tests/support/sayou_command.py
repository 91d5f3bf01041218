"""Running the `sayou` command as a user would."""

import json
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Command:
    program: str
    cwd: Path
    env: dict

    def at(self, cwd=None, **env):
        return replace(self, cwd=cwd or self.cwd, env=self.env | env)

    def __call__(self, *arguments, stdin="", code=0):
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            input=stdin,
            cwd=self.cwd,
            env=self.env,
            capture_output=True,
            encoding="utf-8" if isinstance(stdin, str) else None,
            check=False,
        )
        assert done.returncode == code, done.stderr
        assert "Traceback" not in str(done.stderr)
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)
