"""Opening a workspace the way every face does."""

from __future__ import annotations

from functools import partial

from sayou_core.exchange.sayou022 import takeover
from sayou_core.sync import modes
from sayou_core.system.settings import Settings
from sayou_core.workspace.core import Workspace


def open_workspace(settings: Settings, source: str | None, storage: str | None = None) -> Workspace:
    """The workspace that `settings` name, connected to its remote if it has one.

    `source` is recorded with each change. Before the first operation, a store that sayou 0.2.2
    left is imported; `storage` is the folder of that store's content, if it is not the usual one.
    """
    take_over = takeover.team if settings.team_database else takeover.once
    return Workspace(
        settings,
        source=source,
        before_opening=partial(take_over, settings, storage),
        sync_mode=modes.of(settings),
    )
