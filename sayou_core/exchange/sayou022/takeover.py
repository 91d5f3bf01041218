"""Taking over, once, the store that sayou 0.2.2 would have used with these settings."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from sayou_core.errors import InvalidInputError, RemoteError
from sayou_core.sync import modes
from sayou_core.system import disk
from sayou_core.system.settings import Settings
from sayou_core.workspace.core import Workspace, ensure_open, folder_of

if TYPE_CHECKING:
    from sayou_core.exchange.batch import Report


def once(settings: Settings, storage: str | None = None) -> None:
    """The marker is written last, so an import that was cut off goes on from where it was."""
    database, marker = settings.original_database, settings.adoption_marker
    if not database or os.path.exists(marker):
        return
    with disk.locked(f"{marker}.lock", 600):
        if os.path.exists(marker):
            return
        problems = []
        if os.path.isfile(database) and os.path.getsize(database):
            problems = _import(settings, database, storage)
        if config := settings.inherited_config and disk.read(settings.inherited_config):
            disk.write(settings.config_path, config, durable=True)
        disk.write_state(marker, {"source": database, "problems": problems}, durable=True)


def team(settings: Settings, storage: str | None = None) -> None:
    """Not for hooks, which never wait for the database.

    Every machine looks once, so that each can say what is missing, and add what only it has.
    """
    if not settings.team_database or os.path.exists(marker := _marker(settings)):
        return

    from sayou_core.exchange import batch
    from sayou_core.exchange.sayou022 import store

    store.import_team(settings, storage, report := batch.Report(dry_run=False))
    if report.added or report.unchanged:
        with Workspace(settings, scans=False, sync_mode=modes.of(settings)) as ws:
            ensure_open(ws)  # `sayou status` counts this copy's notes, and does not pull
    record = {"source": settings.team_database, "problems": _problems(report)}
    disk.write_state(marker, record, durable=True)


def org(settings: Settings) -> list[str]:
    """For a drive, which has no copy of its own to ask. Gives what did not come."""
    from sayou_core.exchange import batch
    from sayou_core.exchange.sayou022 import store

    store.import_team(settings, None, report := batch.Report(dry_run=False))
    return [f"Not imported from sayou 0.2.2: {problem}" for problem in _problems(report)]


def warnings(settings: Settings) -> list[str]:
    """What the import could not bring, for `status`: nobody was watching when it ran."""
    record = disk.read_state(_marker(settings))
    return [
        f"Not imported: {problem} (`sayou import sayou {record['source']}` tries again.)"
        for problem in record.get("problems", ())
    ]


def settle(settings: Settings, source: str) -> None:
    """The user has imported that store again, and seen its report."""
    record = disk.read_state(_marker(settings))
    given = settings.team_database if "://" in source else os.path.abspath(source)
    if record.get("problems") and record["source"].startswith(given):
        disk.write_state(_marker(settings), record | {"problems": []})


def _problems(report: Report) -> list[str]:
    return [f"{failure['item']}: {failure['message']}" for failure in report.failed]


def _marker(settings: Settings) -> str:
    if settings.team_database:
        return os.path.join(folder_of(settings), "adopted.json")
    return settings.adoption_marker


def _import(settings: Settings, database: str, storage: str | None) -> list[str]:
    from sayou_core.exchange.sayou022 import store

    beside = os.path.join(os.path.dirname(database), "storage")
    storage = storage or (beside if os.path.isdir(beside) else store.STORAGE)
    try:
        report = store.import_store(settings, database, storage=os.path.expanduser(storage))
    except (InvalidInputError, RemoteError) as error:
        return [str(error)]
    return _problems(report)
