"""Which project a folder belongs to, and which projects are paused.

A project's name comes from its remote, so clones agree without talking to each other. Once
chosen, it is remembered in projects.json, so it outlasts a move or a new remote.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sayou_core.errors import InvalidInputError, StoreError
from sayou_core.system import disk, git

EVERYWHERE = "*"


def launch_folder() -> str:
    """The folder that the agent was started in, which its `cd` does not change."""
    return os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()


def here(home: str, *, remember: bool = False) -> str:
    """The project of the launch folder."""
    return Registry(home).project_of(launch_folder(), remember=remember)


def is_disabled() -> bool:
    return os.environ.get("SAYOU_DISABLE", "").strip().lower() not in ("", "0", "false", "no")


def checked_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+@ -]{0,99}(?<![. ])", name):
        raise InvalidInputError(
            f"{name!r} cannot name a project. Use letters, digits, dots, dashes and underscores."
        )
    return name


class Registry:
    def __init__(self, home: str) -> None:
        self._path = os.path.join(home, "projects.json")
        self._data = self._read()

    def project_of(self, folder: str, *, remember: bool = True) -> str:
        if chosen := os.environ.get("SAYOU_PROJECT"):
            return checked_name(chosen)
        identity = _Identity(folder)
        name = self._lookup(identity)
        known = self._data["names"]
        is_current = all(key in known for key in identity.keys)
        if remember and not (is_current and known[identity.keys[0]] == identity.entry(name)):
            with self._editing():
                name = self._lookup(identity)
                self._bind(identity, name)
        return name

    def named(self, key: str) -> str:
        """The project that a name, or a remote such as `github.com/o/r`, stands for."""
        if "/" not in key:
            return checked_name(key)
        remote = git.address(key) or key.lower().strip("/").removesuffix(".git")
        known = self._data["names"].get(f"remote:{remote}")
        return str(known["project"]) if known else _mint(remote, remote)

    def folders(self, project: str | None = None) -> list[str]:
        """Where on this machine the project, or any project, was last seen."""
        entries = self._data["names"].values()
        return [e["at"] for e in entries if project in (None, e["project"])]

    def assign(self, folder: str, name: str) -> None:
        """Put this checkout and its worktrees in the project `name`."""
        self.project_of(folder)
        with self._editing():
            self._bind(_Identity(folder), checked_name(name))

    def redirect(self, old: str, new: str) -> None:
        """Put everything that was in the project `old` in `new`."""
        with self._editing():
            for entry in self._data["names"].values():
                if entry["project"] == old:
                    entry["project"] = new

    def is_paused(self, project: str, folder: str | None = None) -> bool:
        """Outside git each folder is a project, but a pause covers those below it."""
        names = {EVERYWHERE, project}
        if folder and self._data["paused"] and not git.find(folder):
            inside = os.path.realpath(folder) + os.sep
            entries = (e for key, e in self._data["names"].items() if key.startswith("folder:"))
            names.update(e["project"] for e in entries if inside.startswith(e["at"] + os.sep))
        return not names.isdisjoint(self._data["paused"])

    def set_paused(self, project: str, paused: bool) -> None:
        with self._editing():
            others = [name for name in self._data["paused"] if name != project]
            self._data["paused"] = [*others, project] if paused else others

    def _bind(self, identity: _Identity, name: str) -> None:
        known, paused = self._data["names"], self._data["paused"]
        # Once git is there, the folder's own entry would only mislead its next occupant.
        before = [known.get(identity.keys[0]), known.pop(identity.folder_key, None)]
        if name not in paused and any(entry and entry["project"] in paused for entry in before):
            paused.append(name)  # a new name must not switch capture back on
        for key in identity.keys:
            known.setdefault(key, identity.entry(name))
        known[identity.keys[0]] = identity.entry(name)

    def _has_diverged(self, identity: _Identity) -> bool:
        """Two clones of one template, each since pointed at a remote of its own."""
        known = self._data["names"]
        ours = known.get(identity.keys[0])
        if not ours or identity.is_local or ours["remote"] in ("", identity.origin):
            return False
        unrelated = ("", ours["remote"], identity.origin)
        return any(
            entry["project"] == ours["project"] and entry["remote"] not in unrelated
            for key, entry in known.items()
            if key.startswith("git:")
        )

    def _lookup(self, identity: _Identity) -> str:
        known = self._data["names"]
        keys = identity.keys[-1:] if self._has_diverged(identity) else identity.keys
        for key in (*keys, identity.folder_key):
            if key in known:
                return str(known[key]["project"])
        name = _mint(identity.origin, identity.origin)
        entries = [entry for entry in known.values() if entry["project"] == name]
        if identity.is_local and entries and identity.origin not in [e["at"] for e in entries]:
            # The repository that took this name has moved away, and this is another one.
            return _mint(identity.origin, identity.keys[0])
        return name

    def _read(self) -> dict[str, Any]:
        try:
            data = {"names": {}, "paused": [], **json.loads(disk.read(self._path) or b"{}")}
        except (ValueError, TypeError) as error:
            # Starting afresh would silently resume every paused project.
            raise StoreError(f"{self._path} is damaged ({error}). Correct or remove it.") from None
        return data

    @contextmanager
    def _editing(self) -> Iterator[None]:
        with disk.locked(os.path.join(os.path.dirname(self._path), "state", "projects.lock"), 1):
            self._data = self._read()
            yield
            disk.write(self._path, json.dumps(self._data, indent=1).encode(), durable=True)


class _Identity:
    """The keys that a folder is known by, most specific first, and what to name it after."""

    def __init__(self, folder: str) -> None:
        self.keys: list[str] = []
        self.is_local = True
        self.origin = self.folder = os.path.realpath(folder)
        checkout = git.find(folder)
        if checkout is None:
            self.keys.append(self.folder_key)
        else:
            self.folder = checkout.main_folder
        # A clone of a repository on this disk is the same project as that repository.
        while checkout and (key := _key(checkout)) not in self.keys:
            self.keys.append(key)
            self.origin = checkout.main_folder
            if not (url := checkout.remote_url()):
                break
            if remote := git.address(url):
                self.origin, self.is_local = remote, False
                self.keys.append(f"remote:{remote}")
                break
            source = os.path.realpath(os.path.join(self.origin, url.removeprefix("file://")))
            checkout = git.at(source) or git.Checkout(source, source)

    @property
    def folder_key(self) -> str:
        return f"folder:{self.folder}"

    def entry(self, name: str) -> dict[str, str]:
        return {"project": name, "at": self.folder, "remote": "" if self.is_local else self.origin}


def _key(checkout: git.Checkout) -> str:
    fingerprint = checkout.fingerprint()
    return f"git:{fingerprint}" if fingerprint else f"folder:{checkout.main_folder}"


def _mint(origin: str, seed: str) -> str:
    import hashlib

    label = re.split(r"[/\\]", origin)[-1].removesuffix(".git").lower()
    label = re.sub(r"\W+", "-", label).strip("-")[:40] or "project"
    return f"{label}-{hashlib.sha256(os.fsencode(seed)).hexdigest()[:6]}"
