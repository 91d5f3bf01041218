"""What setting a host up consists of, and taking it back."""

from __future__ import annotations

import os
import sys

from sayou_core.hosts import hooks, plugin_files, servers, table
from sayou_core.hosts.documents import Document
from sayou_core.hosts.launch import Launch
from sayou_core.hosts.plan import Plan, prune
from sayou_core.hosts.receipts import CONFIG, SKILL, digest
from sayou_core.hosts.table import Host
from sayou_core.system import claude, disk

TRUST_IN_CODEX = "Start Codex and trust them in /hooks."


def install(plan: Plan, host: Host, launch: Launch, *, with_hooks: bool, everywhere: bool) -> None:
    if host.name == "claude" and claude.has_plugin():
        plan.notes.append("The plugin is enabled, and brings the server, the hooks and the skills.")
        for record in plan.ledger.of(host.name).values():
            plan.retract(record)
        return
    if with_hooks and host.hooks and sys.platform == "win32" and host.name != "claude":
        plan.notes.append("The hooks need a POSIX shell, and were left out.")
        with_hooks = False

    is_local = host.project_config and not everywhere
    paths = (os.path.abspath(host.project_config or ""),) if is_local else host.configs
    path = servers.find(host, paths).path
    before = disk.read(path)
    document, record = Document(path, host.syntax, before), plan.record(CONFIG, path, host.syntax)
    servers.add(document, record, host, launch)
    # The hooks must use the notes that the server does, even if the user chose those by hand.
    launch = servers.launch_in(host, document.get(*host.servers, servers.NAME))
    groups = hooks.wanted(host.name, launch) if host.hooks and with_hooks else {}
    if host.hooks == path:
        hooks.add(document, record, groups)
        prune(document, record)
    what = "server and hooks" if host.hooks == path and groups else "server"
    plan.write(record, what, before, document.data())
    if host.hooks and host.hooks != path:
        _set_hooks(plan, host, host.hooks, groups)
    _add_skills(plan, host, launch)


def uninstall(plan: Plan) -> None:
    records = plan.ledger.of(plan.host)
    for record in records.values():
        plan.retract(record)
    if not (host := table.hosts().get(plan.host)):
        return
    # Hooks can be told by their command. Of a server, only the ledger knows who added it.
    if host.hooks and os.path.realpath(host.hooks) not in records and _mentions_us(host.hooks):
        plan.retract(plan.record(CONFIG, host.hooks, host.hooks_syntax))
    for path in (*host.configs, *map(os.path.abspath, filter(None, [host.project_config]))):
        if os.path.realpath(path) in plan.ledger.records or not _mentions_us(path):
            continue
        if servers.find(host, (path,)).get(*host.servers, servers.NAME):
            plan.notes.append(
                f"The server in {path} was left: {plan.ledger.path} has no record of adding it."
            )
    if host.name == "claude" and claude.has_plugin():
        plan.notes.append("The plugin was left. `claude plugin uninstall sayou` removes it.")


def _mentions_us(path: str) -> bool:
    return b"sayou" in (disk.read(path) or b"")


def _set_hooks(plan: Plan, host: Host, path: str, groups: dict[str, dict[str, object]]) -> None:
    record = plan.record(CONFIG, path, host.hooks_syntax)
    if not groups:
        if _mentions_us(path):
            plan.retract(record)
        return
    before = disk.read(path)
    document = Document(path, host.hooks_syntax, before)
    hooks.add(document, record, groups)
    prune(document, record)
    plan.write(record, "hooks", before, document.data())
    if host.name == "codex" and before != document.data():
        plan.notes.append(f"Codex runs no new or changed hooks until you agree. {TRUST_IN_CODEX}")


def _add_skills(plan: Plan, host: Host, launch: Launch) -> None:
    for name, text in plugin_files.skills(launch).items():
        path = skill_path(host, name)
        before, record = disk.read(path), plan.record(SKILL, path)
        if before in (None, text) or digest(before) == record.written:
            record.launch, record.written = launch, digest(before)
            plan.write(record, "skill", before, text)
        else:
            plan.notes.append(f"{path} is your own, or has your changes, and was left.")


def skill_path(host: Host, name: str) -> str:
    return os.path.join(os.path.expanduser(host.skills), name, "SKILL.md")
