"""The checkout that the caller works in, and whether a note's files have moved on there."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from functools import cached_property

from sayou_core.errors import InvalidInputError
from sayou_core.search.catalog import IndexedNote
from sayou_core.system import git, projects
from sayou_core.text import paths

CHANGED, GONE = "changed", "gone"
ABSENT = ""  # as a hash: there is no such file
_FOREVER = float("inf")
_NAMED = 3  # files in one label


class ProjectDir:
    """Each file is read once, so make one for each answer. After `seconds`, no more are read."""

    def __init__(self, locate: Callable[[], tuple[str, str]], seconds: float = _FOREVER) -> None:
        self._locate = locate
        self._seconds = seconds
        self._hashes: dict[str, str | None] = {}

    @classmethod
    def at(cls, project: str, root: str, seconds: float = _FOREVER) -> ProjectDir:
        return cls(lambda: (project, root), seconds)

    @classmethod
    def nowhere(cls) -> ProjectDir:
        """In no project, and with no files."""
        return cls.at("", os.devnull, seconds=0)

    @classmethod
    def here(cls, sayou_home: str, *, remember: bool = False) -> ProjectDir:
        """It is looked up when first needed, which for most answers is never."""

        def locate() -> tuple[str, str]:
            root = git.working_root(projects.launch_folder(), os.curdir)
            return projects.here(sayou_home, remember=remember), root

        return cls(locate)

    @classmethod
    def of(cls, sayou_home: str, project: str) -> ProjectDir | None:
        """None if the project has no checkout on this machine."""
        if (here := cls.here(sayou_home)).project == project:
            return here
        found = filter(os.path.isdir, projects.Registry(sayou_home).folders(project))
        return next((cls.at(project, folder) for folder in found), None)

    @cached_property
    def _location(self) -> tuple[str, str]:
        project, folder = self._locate()
        return project, os.path.realpath(folder)

    @property
    def project(self) -> str:
        return self._location[0]

    @property
    def root(self) -> str:
        return self._location[1]

    def commit(self) -> str | None:
        checkout = git.find(self.root) if self.project else None
        return checkout.commit() if checkout else None

    def name(self, given: str) -> str:
        """What a note calls the file that a caller named, from the current folder or the root."""
        if not self.project:
            raise InvalidInputError("The drive cannot see your checkout. Leave `files` out.")
        for base in (os.curdir, self.root) if "\0" not in given else ():
            parent, leaf = os.path.split(os.path.join(base, os.path.expanduser(given)))
            inside = os.path.join(os.path.realpath(parent), leaf).removeprefix(self.root + os.sep)
            if (name := paths.in_checkout(inside)) and self.hash(name):
                return name
        raise InvalidInputError(f"{given!r} is not a file in {self.root}. Name one that is there.")

    def hash(self, name: str) -> str | None:
        """None if it cannot be told."""
        if name not in self._hashes:
            started = time.monotonic()
            self._hashes[name] = self._read(name) if self._seconds > 0 else None
            self._seconds -= time.monotonic() - started
        return self._hashes[name]

    def _read(self, name: str) -> str | None:
        try:
            path = os.path.realpath(os.path.join(self.root, name))
            # A note may come from anyone, and a link may lead anywhere.
            if not path.startswith(self.root.rstrip(os.sep) + os.sep):
                return ABSENT
            return git.blob_id(path) if os.path.isfile(path) else ABSENT
        except OSError:
            return None

    def stale(self, record: IndexedNote) -> dict[str, str]:
        """The note's files that are CHANGED or GONE. Another project's cannot be judged here."""
        project, hashes = record.anchors
        if not hashes or project != self.project or not os.path.isdir(self.root):
            return {}
        now = {name: self.hash(name) for name, then in hashes.items() if then}
        return {
            name: CHANGED if found else GONE
            for name, found in now.items()
            if found not in (None, hashes[name])
        }

    def remark(self, record: IndexedNote) -> str:
        return describe(self.stale(record))


def describe(stale: dict[str, str]) -> str:
    """For a label: `stale: a.py has changed, b.py is gone`."""
    said = [f"{name} {'is gone' if how == GONE else 'has changed'}" for name, how in stale.items()]
    more = f", and {len(said) - _NAMED} more" if len(said) > _NAMED else ""
    return f"stale: {', '.join(said[:_NAMED])}{more}" if said else ""
