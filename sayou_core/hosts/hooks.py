"""The hooks in a host's configuration. Ours are known by how their command ends."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from sayou_core.hosts import plugin_files
from sayou_core.hosts.dialects import gemini, mapping
from sayou_core.hosts.documents import Document
from sayou_core.hosts.launch import Launch
from sayou_core.hosts.receipts import Receipt

_OURS = re.compile(r" hook --host \w+ \|\| true$")
_BY_HAND = re.compile(r"""sayou['"]? hook\b""")
_CODEX_EVENTS = ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "SessionEnd")
_CODEX_SECONDS_AT_THE_END = 3  # it warns of more, in every session


def wanted(host: str, launch: Launch) -> dict[str, dict[str, Any]]:
    """The plugin's hooks in this host's terms: one group for each event."""
    # Even a command that has been removed must not hold up a prompt.
    command = f"{launch.shell('hook', '--host', host)} || true"
    gemini_names = {claudes: name for name, claudes in gemini.EVENTS.items()}
    groups = {}
    for event, (group, *others) in plugin_files.hooks().items():
        handler = group["hooks"][0] | {"command": command}
        matcher = "|".join(each.get("matcher", "") for each in (group, *others))
        name: str | None = event
        if host == "codex":
            name = event if event in _CODEX_EVENTS else None
            matcher = matcher and "Bash|apply_patch"
            if event == "SessionEnd":
                handler["timeout"] = _CODEX_SECONDS_AT_THE_END
        elif host == "gemini":
            name = gemini_names.get(event)
            tools = [t for t, same in gemini.TOOLS.items() if same in matcher.split("|")]
            matcher = matcher and f"^({'|'.join(tools)})$"
            handler = {"name": "sayou", **handler, "timeout": handler["timeout"] * 1000}
        if name:
            groups[name] = ({"matcher": matcher} if matcher else {}) | {"hooks": [handler]}
    return groups


def places(document: Document) -> list[tuple[str, int, int]]:
    """The event, the group's number and the handler's number of each of ours."""
    return [place for place, command in _commands(document) if _OURS.search(command)]


def add(document: Document, record: Receipt, groups: dict[str, dict[str, Any]]) -> None:
    """In place or at the end: Codex knows the hooks that the user trusts by their position."""
    by_hand = {
        event
        for (event, _, _), command in _commands(document)
        if _BY_HAND.search(command) and not _OURS.search(command)
    }
    groups = {event: group for event, group in groups.items() if event not in by_hand}
    kept: dict[str, tuple[str, int, int]] = {}
    for place in places(document):
        if place[0] in groups and len(document.get("hooks", *place[:2], "hooks")) == 1:
            kept.setdefault(place[0], place)
    for event, group in groups.items():
        present = document.expect(list, "hooks", event)
        record.note_missing(document, ["hooks", event])
        place = kept.setdefault(event, (event, len(present), 0))
        if document.get("hooks", *place[:2]) != group:
            document.put(["hooks", *place[:2]], group)
    _remove(document, [place for place in places(document) if place not in kept.values()])


def remove(document: Document) -> None:
    _remove(document, places(document))


def _remove(document: Document, unwanted: list[tuple[str, int, int]]) -> None:
    for event, group, handler in reversed(unwanted):
        is_alone = len(document.get("hooks", event, group, "hooks")) == 1
        document.delete(["hooks", event, group, *(() if is_alone else ("hooks", handler))])


def _commands(document: Document) -> Iterator[tuple[tuple[str, int, int], str]]:
    for event, groups in mapping(document.get("hooks")).items():
        for number, group in enumerate(_listed(groups)):
            for index, handler in enumerate(_listed(mapping(group).get("hooks"))):
                yield (event, number, index), str(mapping(handler).get("command"))


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
