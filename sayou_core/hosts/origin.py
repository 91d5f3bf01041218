"""Where this copy of sayou came from, and the commands that fetch it from there again.

It is never fetched from a package index, where the name `sayou` belongs to another program.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from importlib import metadata, util
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from sayou_core.errors import NotFoundError
from sayou_core.hosts.plugin_files import ROOT
from sayou_core.hosts.translation import mapping
from sayou_core.system import disk

_BY_HAND = (
    "Install the new version from a clone, a wheel or the repository's URL: "
    f"`{sys.executable} -m pip install <folder, wheel or git+URL>`. Do not install `sayou` by "
    "name, which is another program."
)


class Upgrade(NamedTuple):
    origin: str
    commands: list[list[str]]
    environment: dict[str, str] | None = None
    afterwards: str = ""  # What to tell the user when the commands have run.


def find(command: str) -> Upgrade:
    """`command` is the `sayou` that is running. Raises NotFoundError if there is no origin."""
    data = Path(command).parent.parent
    if Path(sys.prefix).resolve().parent == (data / "venvs").resolve():
        return _plugin(data)
    for distribution in metadata.distributions(name="sayou"):
        direct_url = _direct_url(distribution)
        is_editable = mapping(direct_url.get("dir_info")).get("editable")
        location = (
            _local(direct_url.get("url", "")) if is_editable else distribution.locate_file("")
        )
        if "url" in direct_url and Path(str(location)).resolve() == ROOT:
            return _package(distribution, direct_url, bool(is_editable))
    if pull := _pull(ROOT):
        return Upgrade(f"the clone in {ROOT}", pull)
    raise NotFoundError(f"Nothing records where the sayou in {ROOT} came from. {_BY_HAND}")


def _direct_url(distribution: metadata.Distribution) -> dict[str, Any]:
    try:
        return mapping(json.loads(distribution.read_text("direct_url.json") or "{}"))
    except ValueError:
        return {}


def _plugin(data: Path) -> Upgrade:
    plugins = data.parent.parent
    installed = mapping(disk.read_state(str(plugins / "installed_plugins.json")).get("plugins"))
    name = next((each for each in installed if re.sub(r"[^\w-]", "-", each) == data.name), None)
    restart = "Restart Claude Code, which then switches to the new version."
    if name is None:  # The plugin was not installed, but loaded with --plugin-dir.
        if pull := _pull(ROOT):
            return Upgrade(f"the clone in {ROOT}", pull, afterwards=restart)
        raise NotFoundError(f"The plugin runs from {ROOT}. Put the new version in its place.")
    market = name.rpartition("@")[2]
    if not (claude := shutil.which("claude")):
        raise NotFoundError(
            "This is Claude Code's plugin, and `claude` is not on PATH. In Claude Code, run "
            f"`/plugin marketplace update {market}`, then update sayou in `/plugin`."
        )
    scopes = [mapping(each).get("scope") for each in installed[name]]
    scope = "user" if "user" in scopes or not scopes else str(scopes[0])
    # If the marketplace is a local clone, Claude Code runs the plugin from it and never pulls it.
    commands = [] if ROOT.is_relative_to(plugins.resolve()) else _pull(ROOT)
    commands += [
        [claude, "plugin", "marketplace", "update", market],
        [claude, "plugin", "update", name, "--scope", scope],
    ]
    # Set the variable only when needed: with any value, it moves the .claude.json that is read.
    is_usual = plugins.parent == Path.home() / ".claude"
    environment = None if is_usual else {"CLAUDE_CONFIG_DIR": str(plugins.parent)}
    return Upgrade(f"the marketplace {market}", commands, environment, restart)


def _package(
    distribution: metadata.Distribution, direct_url: dict[str, Any], is_editable: bool
) -> Upgrade:
    url, extras = direct_url["url"], _extras(distribution)
    local, inner = _local(url), direct_url.get("subdirectory")
    if local and not local.exists():
        raise NotFoundError(f"This sayou was installed from {local}, which is gone. {_BY_HAND}")
    origin, commands, afterwards = str(local or url), [], ""
    if vcs := direct_url.get("vcs_info"):
        revision = vcs.get("requested_revision")
        origin = url = f"{vcs['vcs']}+{url}" + (f"@{revision}" if revision else "")
        if revision:
            afterwards = f"It follows {revision}. If that is a tag or a commit, it never moves."
    elif local and local.is_dir():
        commands = _pull(local)
        if not commands:
            afterwards = f"{local} follows no branch of a remote, so it was installed as it is."
    else:
        afterwards = "It came from that one file. For a later release, install that release's file."
    # Older versions of pip reject `sayou @ URL` if the URL is that of a local git repository.
    named = "" if vcs and local else f"sayou{extras} @ "
    wanted = [named + url + (f"#subdirectory={inner}" if inner else "")]
    if is_editable and local:
        wanted = ["--editable", f"{local / (inner or '')}{extras}"]
    return Upgrade(origin, commands + _installs(distribution, wanted), afterwards=afterwards)


def _installs(distribution: metadata.Distribution, wanted: list[str]) -> list[list[str]]:
    uv = shutil.which("uv") or shutil.which("uv", path=os.path.dirname(sys.executable))
    has_pip = util.find_spec("pip")
    if uv and (not has_pip or (distribution.read_text("INSTALLER") or "").strip() == "uv"):
        afresh = ["--reinstall-package", "sayou", "--upgrade-package", "sayou"]
        return [[uv, "pip", "install", "--python", sys.executable, *afresh, *wanted]]
    if not has_pip:
        raise NotFoundError(
            f"{sys.executable} has no pip, and `uv` is not on PATH. Install either and try again."
        )
    pip = [sys.executable, "-I", "-m", "pip", "install", "--disable-pip-version-check"]
    # The first command installs new dependencies, but skips sayou if its version is unchanged.
    return [[*pip, *wanted], [*pip, "--force-reinstall", "--no-deps", *wanted]]


def _extras(distribution: metadata.Distribution) -> str:
    """The installed extras, as `[a,b]`. pip does not list them, so their libraries are checked."""
    is_whole: dict[str, bool] = {}
    for requirement in distribution.requires or []:
        if found := re.match(r"""([\w.-]+).*extra == ['"]([\w-]+)""", requirement):
            is_here = any(True for _ in metadata.distributions(name=found[1]))
            is_whole[found[2]] = is_whole.get(found[2], True) and is_here
    names = sorted(name for name in is_whole if is_whole[name])
    return f"[{','.join(names)}]" if names else ""


def _local(url: str) -> Path | None:
    return Path(url2pathname(urlsplit(url).path)) if url.startswith("file:") else None


def _pull(folder: Path) -> list[list[str]]:
    """The command that pulls `folder`, if it is a clone on a branch that follows a remote."""
    if not os.path.exists(folder / ".git") or not shutil.which("git"):
        return []
    git = ["git", "-C", str(folder)]
    asked = subprocess.run([*git, "rev-parse", "@{upstream}"], capture_output=True, check=False)
    return [] if asked.returncode else [[*git, "pull", "--ff-only", "--no-rebase"]]
