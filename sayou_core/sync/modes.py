"""How a workspace's operations reach its remote."""

from __future__ import annotations

from sayou_core.sync import background
from sayou_core.system import extras
from sayou_core.system.settings import Settings
from sayou_core.workspace.core import SyncMode, Workspace


class Eventual(SyncMode):
    """Every operation is local. One that changed something asks for a sync."""

    def before(self, ws: Workspace) -> None:
        self._seq = ws.history.last_seq()

    def after(self, ws: Workspace) -> None:
        if ws.history.last_seq() != self._seq:
            background.request(ws.settings)


def of(settings: Settings) -> SyncMode:
    if not (url := settings.team_database):
        return Eventual()
    extras.require_database(url)
    from sayou_core.sync.sql.database import Database
    from sayou_core.sync.sql.team import Team

    return Team(Database(settings), settings.org_id, settings.workspace, settings.user_id)
