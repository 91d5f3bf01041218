"""Taking over, once, the store that sayou 0.2.2 would have used with these settings."""

from __future__ import annotations

import os
from functools import partial

from sayou_core.errors import InvalidInputError
from sayou_core.sync import ties
from sayou_core.system import disk
from sayou_core.system.settings import Settings
from sayou_core.workspace.core import Workspace


def workspace(settings: Settings, source: str | None, storage: str | None = None) -> Workspace:
    """The workspace as the faces open it."""
    adopting = partial(once, settings, storage)
    return Workspace(settings, source=source, before_opening=adopting, tie=ties.of(settings))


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


def warnings(settings: Settings) -> list[str]:
    """What the import could not bring, for `status`: nobody was watching when it ran."""
    record = disk.read_state(settings.adoption_marker)
    return [
        f"Not imported from {record['source']}: {problem} (`sayou import sayou` tries again.)"
        for problem in record.get("problems", ())
    ]


def settle(settings: Settings, source: str) -> None:
    """The user has imported that store again, and seen its report."""
    record = disk.read_state(settings.adoption_marker)
    if record.get("problems") and record["source"].startswith(os.path.abspath(source)):
        disk.write_state(settings.adoption_marker, record | {"problems": []})


def _import(settings: Settings, database: str, storage: str | None) -> list[str]:
    from sayou_core.exchange import original

    beside = os.path.join(os.path.dirname(database), "storage")
    storage = storage or (beside if os.path.isdir(beside) else "~/.sayou/storage")
    try:
        report = original.import_store(settings, database, storage=os.path.expanduser(storage))
    except InvalidInputError as error:
        return [str(error)]
    return [f"{failure['item']}: {failure['message']}" for failure in report.failed]
