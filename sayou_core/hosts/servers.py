"""The MCP server's entry in a host's configuration."""

from __future__ import annotations

import os
from typing import Any

from sayou_core.hosts.documents import Document
from sayou_core.hosts.launch import Launch
from sayou_core.hosts.receipts import Receipt
from sayou_core.hosts.table import Host
from sayou_core.system import disk

NAME = "sayou"

# Hooks inherit these. If the server did not, the two would use different notes.
_CHOOSING_THE_NOTES = [
    f"SAYOU_{name}"
    for name in ("HOME", "ORG_ID", "USER_ID", "WORKSPACE_SLUG", "DATABASE_URL", "PROJECT")
]


def entry(host: str, launch: Launch) -> dict[str, Any]:
    found: dict[str, Any] = {"command": launch.command}
    if host == "opencode":
        found = {"type": "local", "command": [launch.command]}
    elif host == "vscode":
        found = {"type": "stdio", **found}
    elif host == "codex":
        found["env_vars"] = _CHOOSING_THE_NOTES
    return found | ({_variables(host): {"SAYOU_HOME": launch.home}} if launch.home else {})


def snippet(launch: Launch) -> dict[str, Any]:
    return {"mcpServers": {NAME: entry("", launch)}}


def find(host: Host, paths: tuple[str, ...]) -> Document:
    """Of the files that a host reads, the one that names the server, or else the first there is."""
    found = [Document(p, host.syntax, disk.read(p)) for p in paths if os.path.exists(p)]
    named = [document for document in found if document.get(*host.servers, NAME) is not None]
    return next(iter(named + found), None) or Document(paths[0], host.syntax, None)


def launch_in(host: Host, found: dict[str, Any]) -> Launch:
    command, variables = found.get("command"), found.get(_variables(host.name))
    command = command[0] if isinstance(command, list) and command else command
    home = variables.get("SAYOU_HOME") if isinstance(variables, dict) else None
    return Launch(command if isinstance(command, str) else "", home and str(home))


def is_remote(found: dict[str, Any]) -> bool:
    return not {"url", "httpUrl", "serverUrl"}.isdisjoint(found)


def add(document: Document, record: Receipt, host: Host, launch: Launch) -> None:
    """Whatever else the user put in an entry of this name stays."""
    keys, wanted = [*host.servers, NAME], entry(host.name, launch)
    found = document.expect(dict, *keys)
    if is_remote(found):
        raise document.refusal(f"has a server named {NAME} at a URL", "Rename or remove that")
    if document.get(*keys) is None:
        record.note_missing(document, keys[:-1])
        record.server, record.replaced = keys, None
        document.put(keys, wanted)
        return

    changes: list[tuple[list[str], Any]] = []
    if launch_in(host, found).command != launch.command:
        # The arguments were for the command that this replaces.
        changes += [(["command"], wanted["command"]), (["args"], None)]
    changes += [([key], value) for key, value in wanted.items() if key not in found]
    if launch.home and (variables := _variables(host.name)) in found:
        document.expect(dict, *keys, variables)
        changes.append(([variables, "SAYOU_HOME"], launch.home))
    for inner, value in changes:
        if (before := document.get(*keys, *inner)) == value:
            continue
        if record.server is None:
            record.server, record.replaced = keys, []
        if record.replaced is not None and inner not in [each for each, _ in record.replaced]:
            record.replaced.append((inner, before))
        _assign(document, [*keys, *inner], value)


def remove(document: Document, record: Receipt) -> None:
    """An entry that was there before goes back to what it was."""
    if record.server is None or not isinstance(document.get(*record.server), dict):
        return
    if record.replaced is None:
        document.delete(record.server)
    for inner, before in reversed(record.replaced or []):
        _assign(document, [*record.server, *inner], before)


def _assign(document: Document, keys: list[str], value: Any) -> None:
    if value is not None:
        document.put(keys, value)
    elif document.get(*keys) is not None:
        document.delete(keys)


def _variables(host: str) -> str:
    return "environment" if host == "opencode" else "env"
