"""Deciding which changes are withheld from a remote, and so stay on this machine."""

from __future__ import annotations

import json
import unicodedata
from typing import NamedTuple

from sayou_core.store.change import FILE, LINK, Change
from sayou_core.system.settings import Settings, with_new_exclusions
from sayou_core.text import paths


class Policy(NamedTuple):
    excluded: tuple[str, ...]
    sends_sessions: bool

    @classmethod
    def of(cls, settings: Settings, is_shared: bool) -> Policy:
        """Unless a setting says otherwise, session notes are sent only to an unshared remote."""
        settings = with_new_exclusions(settings)
        sessions = not is_shared if settings.sync_sessions is None else settings.sync_sessions
        return cls(tuple(map(_pattern, settings.sync_exclude)), sessions)

    def withholds_path(self, path: str) -> bool:
        if not self.sends_sessions and paths.is_captured(path):
            return True
        return any(paths.matches(pattern, path.casefold()) for pattern in self.excluded)

    def withholds(self, change: Change) -> bool:
        if change.kind == LINK:
            source, target, _link_type = json.loads(change.key)
            return self.withholds_path(source) or self.withholds_path(target)
        return change.kind == FILE and self.withholds_path(change.key)


def _pattern(glob: str) -> str:
    """As in .gitignore: a folder covers all below it, and a bare name counts at any depth."""
    glob = unicodedata.normalize("NFC", glob).replace("\\", "/").casefold().rstrip("/")
    anywhere = "" if "/" in glob else "**/"
    return f"{anywhere}{glob.removeprefix('./').lstrip('/')}/**"
