"""An open workspace: its history, folder and index, kept in step."""

from __future__ import annotations

import os
import sqlite3
import time
from _thread import RLock  # `threading` is slow to import
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import wraps
from threading import Timer
from typing import TYPE_CHECKING, Concatenate, ParamSpec, Self, TypeVar

from sayou_core.errors import InvalidInputError, StoreError
from sayou_core.search.index import Index, IndexFile
from sayou_core.store import database, names, schema
from sayou_core.store.change import Stamp
from sayou_core.store.history import History
from sayou_core.system import disk
from sayou_core.system.settings import THROWAWAY, Settings
from sayou_core.text import dates
from sayou_core.text.decode import well_formed

if TYPE_CHECKING:
    from sayou_core.search.vectors import VectorStore
    from sayou_core.store.mirror import Mirror

P = ParamSpec("P")
T = TypeVar("T")

CONNECTION = "remote.json"
SCAN_INTERVAL = 2.0
FOREVER = float("inf")
_BULK = 1000
_INDEX_DELAY = 0.05


class SyncMode:
    """What a remote adds to each operation. This one is for a workspace that has none."""

    def before(self, ws: Workspace) -> None:
        pass

    def transaction(self, ws: Workspace) -> AbstractContextManager[None]:
        return ws.history.transaction()

    def after(self, ws: Workspace) -> None:
        pass

    def close(self) -> None:
        pass


class Workspace:
    """Safe to share between threads. Opened by its first operation.

    `timeout` is how long to wait for a lock. `catch_up_time` bounds the work of bringing files/
    and the index up to date in one operation; hooks set it, and `scans=False`, to stay fast.
    """

    history: History
    index_file: IndexFile
    has_checkout = True  # not on a drive, whose own folders are none of its callers' business

    def __init__(
        self,
        settings: Settings,
        *,
        source: str | None = None,
        timeout: float = 30,
        catch_up_time: float = FOREVER,
        scans: bool = True,
        before_opening: Callable[[], None] | None = None,
        sync_mode: SyncMode | None = None,
    ) -> None:
        self._before_opening = before_opening
        self._sync_mode = sync_mode or SyncMode()
        self.settings = settings
        self._is_throwaway = settings.private_database == THROWAWAY
        self.folder = folder_of(settings, _scratch_folder(self) if self._is_throwaway else None)
        self.author = settings.user_id
        self.files_dir = os.path.join(self.folder, "files")
        self.vectors_path = os.path.join(self.folder, "vectors.db")
        self.vectors: VectorStore | None = None
        self._source = source
        self._patience = timeout
        self._catch_up_time = catch_up_time
        self._scans = scans
        self._next_scan = FOREVER
        self._lock = RLock()
        self._depth = 0
        self._timer: Timer | None = None
        self._indexer: Callable[[], None] | None = None
        self._mirror: Mirror | None = None
        self._is_open = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            if self._is_open:
                self._index_deferred()
                self.index_file.close()
                self.history.close()
            self._sync_mode.close()
            if self._is_throwaway:
                import shutil

                shutil.rmtree(self.folder, ignore_errors=True)
            self._is_open = False

    @property
    def mirror(self) -> Mirror:
        if not self._mirror:
            from sayou_core.store.mirror import Mirror  # a hook that only searches does without

            self._mirror = Mirror(self.files_dir, self.history, self.author)
        return self._mirror

    def stamp(self, source: str | None = None, time: int | None = None) -> Stamp:
        source = source or self._source
        return Stamp(time or dates.now(), self.author, source and well_formed(source))

    @contextmanager
    def writing(self, *paths: str) -> Iterator[None]:
        """One transaction, after any hand edit of `paths`. files/ and the index then follow."""
        self.mirror.restore_if_emptied()
        for path in paths:
            self.mirror.notice(path)
        with self._sync_mode.transaction(self):
            yield
        self.catch_up()

    def catch_up(self) -> None:
        # The write is durable now. If these fail they catch up later, and it must not read as lost.
        with suppress(sqlite3.Error, OSError, MemoryError):
            if self._indexer:
                self._indexer()
            self.mirror.flush(self._deadline())
            if not self._indexer:
                self.index_file.open().catch_up(self._deadline())

    def defer_indexing(self) -> None:
        """For a program that stays open: writes are indexed a moment later, or by a search."""
        from threading import Timer

        def soon() -> None:
            if not self._timer:
                self._timer = Timer(_INDEX_DELAY, self._index_deferred)
                self._timer.start()

        self._indexer = soon

    def _index_deferred(self) -> None:
        with self._lock, suppress(sqlite3.Error, OSError):
            if self._timer:
                self._timer.cancel()
                self._timer = None
                self.index_file.open().catch_up()

    @contextmanager
    def in_bulk(self, writes: int) -> Iterator[None]:
        """If there are enough of them to pay for it, another process indexes these writes."""
        with ExitStack() as stack:
            if writes >= _BULK and (os.cpu_count() or 1) > 1:
                from sayou_core.search import index_process

                self.history.db.execute(database.BULK_CACHE)
                stack.callback(self.catch_up)
                stack.callback(setattr, self, "_indexer", self._indexer)
                with suppress(OSError):
                    self._indexer = stack.enter_context(index_process.running(self.folder))
            yield

    @contextmanager
    def searching(self) -> Iterator[Index]:
        """The index, up to date and held still."""
        index = self.index_file.open()
        try:
            index.catch_up(self._deadline())
        except sqlite3.OperationalError as error:
            # A hook would rather search what is there than wait for whoever is adding to it.
            if self._catch_up_time == FOREVER or not database.is_busy(error):
                raise
        with database.transaction(index.db, "DEFERRED"):
            yield index

    def run(self, work: Callable[[], T], *, synced: bool = True) -> T:
        """Without `synced`, on this copy alone, whether or not its remote can be reached."""
        with self._lock:
            if self._depth:
                return work()
            self._depth += 1
            try:
                self._prepare()
                mode = self._sync_mode if synced else SyncMode()
                mode.before(self)
                try:
                    result = work()
                except sqlite3.DatabaseError as error:
                    if not database.is_damage(error):
                        raise
                    # If it was the index, this mends it. If it was the history, it fails again.
                    self.index_file.discard()
                    result = work()
                mode.after(self)
                return result
            except (sqlite3.Error, OSError) as error:
                raise StoreError(database.explain(error, self.folder)) from error
            except MemoryError:
                raise StoreError("There is too little memory for this. Free some.") from None
            except UnicodeEncodeError as error:  # as in a command's argument that is not UTF-8
                raise InvalidInputError(
                    f"{error.object[:80]!a} is not valid Unicode. Give the text as UTF-8."
                ) from None
            finally:
                self._depth -= 1

    def _prepare(self) -> None:
        if self._is_open:
            # A newer release may have migrated the store under this process.
            schema.checked_format(self.history.db, self.history.path)
        else:
            if self._before_opening:
                self._before_opening()
            history_path = os.path.join(self.folder, "history.db")
            index_path = os.path.join(self.folder, "index.db")
            # An index is made after its history, so this one has been cut off, not just created.
            if all(map(os.path.exists, (index_path, history_path))) and not os.path.getsize(
                history_path
            ):
                raise StoreError(database.damaged(history_path, "it is empty"))
            if self.settings.user_id == Settings._field_defaults["user_id"]:
                saved = disk.read_state(os.path.join(self.folder, CONNECTION))
                self.author = saved.get("user") or self.settings.user_id  # as the drive knows them
            self.history = History(history_path, self._patience)
            self._mirror = None
            self.index_file = IndexFile(index_path, self.history, self._patience)
            self._is_open = True
            self._next_scan = -FOREVER if self._scans else FOREVER
        if (started := time.monotonic()) >= self._next_scan:
            self.mirror.scan(self._deadline())
            self.mirror.flush(self._deadline())
            # In a huge folder, looking must not become most of the work.
            took = min(time.monotonic() - started, SCAN_INTERVAL)
            self._next_scan = time.monotonic() + max(SCAN_INTERVAL, 10 * took)

    def _deadline(self) -> float:
        return time.monotonic() + self._catch_up_time


def folder_of(settings: Settings, root: str | None = None) -> str:
    parts = map(names.portable_part, (settings.org_id, settings.workspace))
    return os.path.join(root or settings.store_home, "workspaces", *parts)


def _scratch_folder(owner: Workspace) -> str:
    import shutil
    import tempfile
    import weakref

    folder = tempfile.mkdtemp(prefix="sayou-")
    weakref.finalize(owner, shutil.rmtree, folder, ignore_errors=True)
    return folder


def operation(
    function: Callable[Concatenate[Workspace, P], T],
) -> Callable[Concatenate[Workspace, P], T]:
    """Run with the workspace open, up to date and locked against other threads."""

    @wraps(function)
    def run(ws: Workspace, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return ws.run(lambda: function(ws, *args, **kwargs))

    return run


@operation
def ensure_open(ws: Workspace) -> None:
    """Open now, rather than at the first real operation."""
