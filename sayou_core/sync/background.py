"""Asking for a sync without waiting for it. One bounded job runs per workspace, and no daemon."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress

from sayou_core.errors import SayouError
from sayou_core.sync import connection
from sayou_core.system import disk
from sayou_core.system.settings import Settings
from sayou_core.workspace.core import folder_of

SETTINGS_VARIABLE = "SAYOU_JOB_SETTINGS"
WANTED, RESTING = "sync.wanted", "sync.resting"
MAX_REST = 3600


def request(settings: Settings) -> None:
    """Never fails: whatever is not synced now stays pending, and `sayou status` says so."""
    with suppress(OSError, SayouError):
        if settings.sync_auto and connection.find(settings) and not _is_resting(settings):
            os.close(disk.open_private(path(settings, WANTED), os.O_WRONLY))
            with open(disk.open_private(path(settings, "sync.job"), os.O_WRONLY), "wb") as lock:
                if disk.try_lock(lock.fileno()):
                    _start(settings, lock.fileno())


def rest(settings: Settings, seconds: float) -> None:
    """After a failure, so that a remote that is down is not asked again at every write."""
    disk.write_state(path(settings, RESTING), {"until": time.time() + min(seconds, MAX_REST)})


def path(settings: Settings, name: str) -> str:
    return os.path.join(folder_of(settings), name)


def _is_resting(settings: Settings) -> bool:
    left = float(disk.read_state(path(settings, RESTING)).get("until", 0)) - time.time()
    return 0 < left <= MAX_REST  # any more, and the clock has been set back


def _start(settings: Settings, lock: int) -> None:
    """The job gets the lock as its stdout, and so holds it from this instant."""
    import subprocess

    from sayou_core.system import children

    if settings.private_database:
        settings = settings._replace(database_url=f"sqlite:///{settings.private_database}")
    command = children.command("sayou_core.sync_job")
    if os.name == "posix":
        # Through a shell that exits at once: nobody has to reap it, and a cancelled hook spares it.
        command = ["/bin/sh", "-c", '"$@" &', "sayou-sync", *command]
    job = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=lock,
        stderr=subprocess.DEVNULL,
        cwd=folder_of(settings),
        env=os.environ | {SETTINGS_VARIABLE: json.dumps(settings._asdict())},
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
    if os.name == "posix":
        job.wait()
