"""A workspace's whole history in one file, to carry by hand."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypedDict

from sayou_core.errors import AlreadyExistsError, InvalidInputError
from sayou_core.search.index import Progress
from sayou_core.sync import conflicts, outgoing, pack, syncing
from sayou_core.sync.intake import Intake
from sayou_core.sync.pack import ChangeSet, DamagedPackError
from sayou_core.sync.policy import Policy
from sayou_core.sync.remote_state import RemoteState
from sayou_core.sync.remotes.base import Page
from sayou_core.sync.results import Conflict
from sayou_core.system import disk
from sayou_core.workspace import purge
from sayou_core.workspace.core import Workspace, operation


class Exported(TypedDict):
    file: str
    changes: int
    withheld: int
    problems: list[str]


class Imported(TypedDict):
    added: int
    merged: int
    conflicts: list[Conflict]
    problems: list[str]


@operation
def export(ws: Workspace, path: str, progress: Progress | None = None) -> Exported:
    path = os.path.abspath(os.path.expanduser(path))
    if os.path.lexists(path) and not _is_replaceable(path):
        raise AlreadyExistsError(f"{path} is there, and is not a bundle. Name another file.")
    failed: dict[str, str] = {}
    with _ledger(ws) as ledger, disk.staged(path, b"") as temporary:
        due, count = ledger.due(Policy.of(ws.settings, False)), 0
        with open(temporary, "wb") as file:
            for parcel in outgoing.parcels(ws.history, ledger, due, failed):
                file.write(pack.encode(parcel))
                count += len(parcel.items)
                if progress:
                    progress(count, len(due))
            file.write(pack.encode(ChangeSet()))  # an empty pack marks the end
        disk.sync(temporary)
        disk.replace(temporary, path)
        disk.sync(os.path.dirname(path))
        problems = [f"{c.key} was left out: {failed[c.id]}" for c in due if c.id in failed]
        return Exported(
            file=path, changes=count, withheld=ledger.withheld_count(), problems=problems
        )


@operation
def take(ws: Workspace, path: str, progress: Progress | None = None) -> Imported:
    path = os.path.expanduser(path)
    if not os.path.isfile(path):
        raise InvalidInputError(f"There is no file {path}. Name one from `sayou export bundle`.")
    with _ledger(ws) as ledger, open(path, "rb") as file:
        intake, parcel = Intake(ws, ledger), ChangeSet()
        try:
            for parcel in pack.read(file):
                page = Page(parcel, "", 1, bool(parcel.items), False, None, [])
                intake.take(page, Policy.of(ws.settings, False))
                if progress:
                    progress(file.tell(), os.path.getsize(path))
            if parcel.items:
                raise DamagedPackError("it is cut off")
        except DamagedPackError as error:
            kept = f" The {intake.taken:,} changes before that were taken." * bool(intake.taken)
            raise InvalidInputError(
                f"Cannot read {path}: {error}.{kept} Export the bundle again."
            ) from None
        finally:
            purge.wipe_traces(ws)
            ws.catch_up()
        lacking = [f"{i.change.key} lacks an earlier change or its content" for i in ledger.inbox()]
    return Imported(
        added=intake.taken,
        merged=intake.merged,
        conflicts=conflicts.unresolved(ws),
        problems=intake.problems + lacking,
    )


@contextmanager
def _ledger(ws: Workspace) -> Iterator[RemoteState]:
    """A bundle is a remote that is met once."""
    with syncing.alone(ws):
        RemoteState(ws.history, "bundle:").forget()
        ledger = RemoteState(ws.history, "bundle:")
        try:
            yield ledger
        finally:
            ledger.forget()


def _is_replaceable(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        try:
            return not file.peek(1) or next(pack.read(file)) is not None
        except DamagedPackError:
            return False
