"""The background sync. Its outcome is in the ledger, where `sayou status` reads it."""

from __future__ import annotations

import json
import os
import sys
import threading
import time

from sayou_core.errors import SayouError
from sayou_core.exchange.sayou022 import takeover
from sayou_core.sync import background, syncing
from sayou_core.system import disk
from sayou_core.system.settings import Settings
from sayou_core.workspace.core import Workspace

TIME_LIMIT = 600  # a sync that is cut off here goes on the next time
_GATHER = 1.0  # writes come in bursts
_REST = 30


def main() -> None:
    settings = Settings(**json.loads(os.environ.pop(background.SETTINGS_VARIABLE)))
    limit = threading.Timer(TIME_LIMIT, os._exit, [1])
    limit.daemon = True
    limit.start()
    wanted = background.path(settings, background.WANTED)
    time.sleep(_GATHER)
    if not os.path.exists(wanted):
        return  # the workspace has been removed, and opening it would bring it back
    disk.remove(wanted)
    try:
        with Workspace(settings, scans=False, before_opening=lambda: takeover.team(settings)) as ws:
            syncing.sync(ws)
    except SayouError as error:
        background.rest(settings, max(getattr(error, "retry_after", 0) or 0, _REST))
    # A request that came meanwhile found the lock taken.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if os.path.exists(wanted):
        background.request(settings)
