"""`sayou upgrade`, on real installs. With no package index, an install by name would fail."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.claude_rig import MockAPI, Rig
from tests.support.machine import git
from tests.support.other_clients import program
from tests.support.plugin import UV
from tests.support.sayou_command import Command


def release(clone, version="9.10.0"):
    for name in ("sayou_core/__init__.py", ".claude-plugin/plugin.json"):
        text = (clone / name).read_text(encoding="utf-8")
        (clone / name).write_text(re.sub(r'"\d+\.\d+\.\d+"', f'"{version}"', text), "utf-8")
    git(clone, "commit", "-qam", version)


def new_venv(folder):
    """Create a venv that imports its libraries from the one that runs the tests."""
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/python*/site-packages")
    (site / "zz-borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin/python"


@pytest.fixture
def install(tmp_path):
    python = new_venv(tmp_path / "venv")
    config = tmp_path / "uv.toml"
    config.write_text("offline = true\n[pip]\nno-deps = true\nno-build-isolation = true\n")
    path = f"{UV.parent}{os.pathsep}{os.defpath}"
    env = {"HOME": str(tmp_path), "PATH": path, "UV_CONFIG_FILE": str(config)}

    def run(*source):
        Command(UV, tmp_path, env)("pip", "install", "--python", python, *source)
        return Command(python.with_name("sayou"), tmp_path, env)

    return run


def test_from_a_git_url(install, clone, tmp_path):
    sayou = install(f"git+{clone.as_uri()}")
    release(clone)
    plan = sayou.json("upgrade", "--dry-run")
    assert "git+file://" in plan["commands"][0] and "9.10.0" not in sayou("--version").stdout
    sayou("upgrade")
    assert sayou("--version").stdout == "sayou 9.10.0\n"

    # A wheel has no plugin beside it, so it carries the hooks and skills itself.
    sayou("init", "--codex")
    assert "Stop" in (tmp_path / ".codex/hooks.json").read_text()
    assert (tmp_path / ".agents/skills/save/SKILL.md").exists()

    next(tmp_path.glob("venv/lib/*/site-packages/sayou-*/direct_url.json")).unlink()
    assert "Do not install `sayou` by name" in sayou("upgrade", code=1).stderr


@pytest.mark.parametrize("how", [["--editable"], []])
def test_from_a_clone(install, clone, tmp_path, how):
    mine = tmp_path / "my clone"
    git(tmp_path, "clone", "-q", clone, mine)
    sayou = install(*how, mine)
    release(clone)
    sayou("upgrade")
    assert sayou("--version").stdout == "sayou 9.10.0\n"
    if how:
        release(clone, "10.0.0")
        release(mine, "9.100.0")
        assert "pull --ff-only --no-rebase` failed" in sayou("upgrade", code=1).stderr
        assert sayou("--version").stdout == "sayou 9.100.0\n"
    else:
        shutil.rmtree(mine)
        assert "which is gone" in sayou("upgrade", code=1).stderr


def test_the_plugins_command_goes_on_the_path_and_upgrades_the_plugin(clone, tmp_path):
    mine = tmp_path / "my clone"
    git(tmp_path, "clone", "-q", clone, mine)
    claude = Path(os.path.realpath(program("claude")))
    with MockAPI() as api:
        rig = Rig(claude, tmp_path / "user", api)
        rig.add_marketplace(mine)
        rig.install("sayou@sayou")
        # Set up what the plugin's first start would, without installing any library.
        data = rig.config_dir / "plugins/data/sayou-sayou"
        script = "import sys; from server.layout import Layout; Layout(sys.argv[1]).write_command()"
        subprocess.run([sys.executable, "-c", script, data], cwd=mine, check=True)
        (data / "python").write_text(f"{new_venv(data / 'venvs/a')}\n")

        folder = rig.home / ".local/bin"
        env = rig.env() | {"PATH": f"{folder}{os.pathsep}{os.defpath}"}
        Command(data / "bin/sayou", tmp_path, env)("init", "--path")
        sayou = Command("sayou", tmp_path, env)
        assert "/plugin marketplace update sayou" in sayou("upgrade", code=1).stderr
        (folder / "claude").symlink_to(claude)
        release(clone)
        assert "Restart Claude Code" in sayou("upgrade").stdout
        assert "9.10.0" in rig.cli("plugin", "list").stdout
        assert sayou("--version").stdout == "sayou 9.10.0\n"
