import json
import os
import sys

import pytest
from click.testing import CliRunner

from sayou_core.cli.app import sayou as command_line
from sayou_core.errors import SayouError

PROGRAM = os.path.join(os.path.dirname(sys.executable), "sayou")


@pytest.fixture
def user(tmp_path, monkeypatch):
    """An empty home folder for the user, with no host on PATH."""
    folder = tmp_path / "user"
    (folder / "shop").mkdir(parents=True)
    for name in list(os.environ):
        if name.startswith(("CODEX_", "GEMINI_", "GROK_", "OPENCLAW_", "ZDOTDIR")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("PATH", str(tmp_path / "programs"))
    monkeypatch.setattr(sys, "argv", [PROGRAM])
    monkeypatch.chdir(folder / "shop")
    return folder


@pytest.fixture
def run(user):
    """Runs the command line in this process, and returns all that it printed."""

    def invoke(*arguments, code=0):
        result = CliRunner().invoke(command_line, arguments)
        if not isinstance(result.exception, SayouError | SystemExit | None):
            raise result.exception
        assert result.exit_code == code, result.output
        return result.output + str(result.exception or "")

    return invoke


@pytest.fixture
def host_status(run):
    def of(name):
        hosts = json.loads(run("status", "--json"))["hosts"]
        return next(host for host in hosts if host["host"] == name)

    return of


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def contents(folder):
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in folder.rglob("*")}
