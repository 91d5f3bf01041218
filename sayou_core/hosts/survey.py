"""How each host stands, read from its own files, with a remedy for whatever is wrong."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from typing import Any, TypedDict

from sayou_core.errors import SayouError
from sayou_core.hosts import hooks, plugin_files, servers, setup, table
from sayou_core.hosts.documents import Document
from sayou_core.hosts.launch import Launch
from sayou_core.hosts.receipts import Ledger, Receipt, digest
from sayou_core.hosts.table import Host
from sayou_core.system import claude, disk, projects


class Standing(TypedDict):
    host: str
    title: str
    state: str  # ready, plugin, needs attention, not set up or not installed
    config: str | None
    server: bool
    hooks: bool
    skills: list[str]
    problems: list[str]


def survey(sayou_home: str) -> list[Standing]:
    """Never raises over a file: this is what people run when something is broken."""
    return [_standing(host, sayou_home) for host in table.hosts().values()]


def _standing(host: Host, sayou_home: str) -> Standing:
    found = Standing(
        host=host.name, title=host.title, state="not installed", config=None,
        server=False, hooks=False, skills=[], problems=[],
    )  # fmt: skip
    try:
        for problem in _examine(host, sayou_home, found):
            found["problems"].append(problem)
    except SayouError as error:
        found["problems"].append(str(error))
    except OSError as error:
        found["problems"].append(f"{error}. Check that it is a file that you may read.")
    if found["problems"]:
        found["state"] = "needs attention"
    elif found["state"] == "not installed" and (found["server"] or host.is_installed()):
        found["state"] = "ready" if found["server"] else "not set up"
    return found


def _examine(host: Host, sayou_home: str, found: Standing) -> Iterator[str]:
    """Fills `found` in as it goes."""
    local = os.path.join(projects.launch_folder(), host.project_config or "")
    config = servers.find(host, (local, *host.configs) if host.project_config else host.configs)
    entry = config.get(*host.servers, servers.NAME)
    is_global = host.project_config and config.path != local
    again = f"Run `sayou init --{host.name}{' --global' if is_global else ''}`"
    hooked = Document(host.hooks or "", host.hooks_syntax, disk.read(host.hooks or ""))
    found["hooks"] = bool(hooks.places(hooked))

    if host.name == "claude" and claude.has_plugin(projects.launch_folder()):
        if (entry or found["hooks"]) and claude.has_plugin():
            remedy = f"{again} to keep the plugin alone."
            if not Ledger(sayou_home).of(host.name):
                remedy = "Run `claude mcp remove --scope user sayou` and `sayou uninstall claude`."
            yield f"It has both the plugin and a set-up of its own. {remedy}"
        found.update({"state": "plugin", "server": True, "hooks": True})
        found["skills"] = list(plugin_files.skills(Launch("")))
        yield from _switched_off(host, config, hooked)
        return
    if not isinstance(entry, dict):
        ignored = os.path.join(host.folder, "mcp.json")
        if found["hooks"]:
            yield f"It has the hooks but not the server. {again}."
        elif host.name == "claude" and b'"sayou"' in (disk.read(ignored) or b""):
            yield f"The server is named in {ignored}, which it does not read. {again}."
        return

    found["server"], found["config"] = True, config.path
    if entry.get("enabled") is False or entry.get("disabled") is True:
        yield f"The server is switched off. Switch it on in {config.path}."
    if servers.is_remote(entry):
        return
    launch = servers.launch_in(host, entry)
    if not shutil.which(launch.command):
        yield f"Its command, {launch.command}, is gone or cannot be run. {again}."
    elif launch.home and os.path.realpath(launch.home) != os.path.realpath(sayou_home):
        move = again.replace("`", f"`SAYOU_HOME={shlex.quote(sayou_home)} ", 1)
        yield f"It keeps its notes in {launch.home}. {move} to give it these."
    elif found["hooks"] and _would_change(hooked, host, launch):
        yield f"Its hooks are incomplete, or not those of this version. {again}."
    if found["hooks"]:
        yield from _switched_off(host, config, hooked)
    if host.name == "codex" and not all(_trusted(config, hooked)):
        yield f"Its hooks are not trusted, or are off, so they do not run. {setup.TRUST_IN_CODEX}"
    yield from _skills(host, launch, Ledger(sayou_home), found, again)


def _would_change(hooked: Document, host: Host, launch: Launch) -> bool:
    trial = Document(hooked.path, hooked.syntax, hooked.data())
    hooks.add(trial, Receipt("", ""), hooks.wanted(host.name, launch))
    return trial.text != hooked.text


def _switched_off(host: Host, config: Document, hooked: Document) -> Iterator[str]:
    switches: dict[str, tuple[Document, str, Any]] = {
        "claude": (hooked, "disableAllHooks", True),
        "codex": (config, "features.hooks", False),
        "gemini": (config, "hooksConfig.enabled", False),
    }
    document, name, off = switches[host.name]
    if document.get(*name.split(".")) is off:
        yield f"All hooks are off, so nothing is captured. Remove `{name}` from {document.path}."


def _trusted(config: Document, hooked: Document) -> Iterator[bool]:
    """Codex keeps, for each hook's position, a digest of what the user agreed to."""
    folder, file = os.path.split(hooked.path)
    paths = (hooked.path, os.path.join(os.path.realpath(folder), file))
    for event, number, index in hooks.places(hooked):
        name, group = re.sub(r"\B(?=[A-Z])", "_", event).lower(), hooked.get("hooks", event, number)
        hook = group | {"event_name": name, "hooks": [{"async": False} | group["hooks"][index]]}
        text = json.dumps(hook, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        agreed = f"sha256:{digest(text.encode('utf-8', 'replace'))}"
        keys = [("hooks", "state", f"{path}:{name}:{number}:{index}") for path in paths]
        yield any(
            config.get(*key, "trusted_hash") == agreed and config.get(*key, "enabled") is not False
            for key in keys
        )


def _skills(
    host: Host, launch: Launch, ledger: Ledger, found: Standing, again: str
) -> Iterator[str]:
    stale = []
    for name, text in plugin_files.skills(launch).items():
        path = setup.skill_path(host, name)
        data, record = disk.read(path), ledger.records.get(os.path.realpath(path))
        if data == text or (record and data):
            found["skills"].append(name)
        if record and host.name in record.hosts and digest(data) in (None, record.written):
            # Hosts share these, so it may name another host's copy of sayou.
            named = Launch(*record.launch)
            if data != plugin_files.skills(named)[name] or not shutil.which(named.command):
                stale.append(name)
    if stale:
        yield f"Skills are missing or out of date: {', '.join(stale)}. {again}."
