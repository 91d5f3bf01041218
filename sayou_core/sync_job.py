"""The background sync's process. It stores its outcome for `sayou status` to show."""

from __future__ import annotations

import json
import os
import sys
import threading
import time

from sayou_core.errors import SayouError
from sayou_core.opener import open_for_background_sync
from sayou_core.sync import background, syncing
from sayou_core.system import disk
from sayou_core.system.settings import Settings

TIME_LIMIT = 600  # Seconds. A sync that is cut off by this is continued by the next one.
_START_DELAY = 1.0  # Seconds. Writes come in bursts, and waiting lets one sync send them all.
_MIN_BACKOFF = 30  # Seconds after a failure in which no new job starts.


def main() -> None:
    settings = Settings(**json.loads(os.environ.pop(background.SETTINGS_VARIABLE)))
    limit = threading.Timer(TIME_LIMIT, os._exit, [1])
    limit.daemon = True
    limit.start()
    request_file = background.path(settings, background.REQUEST_FILE)
    time.sleep(_START_DELAY)
    if not os.path.exists(request_file):
        return  # The workspace has been deleted meanwhile, and opening it would recreate it.
    disk.remove(request_file)
    try:
        with open_for_background_sync(settings) as ws:
            syncing.sync(ws)
    except SayouError as error:
        background.back_off(settings, max(getattr(error, "retry_after", 0) or 0, _MIN_BACKOFF))
    # A request made during this sync found the job lock taken, and started nothing. The lock is
    # this process's stdout, so release it by replacing that, and then start another job.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if os.path.exists(request_file):
        background.request(settings)
