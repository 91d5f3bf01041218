"""vectors.db: each passage's embedding, by its text. Derived, but too dear to lose on a reindex."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from sayou_core.errors import ProviderError
from sayou_core.search import catalog, models
from sayou_core.search.catalog import Scope
from sayou_core.search.index import Index, Progress
from sayou_core.search.schema import SLOTS
from sayou_core.store import database
from sayou_core.store.content import digest
from sayou_core.system import disk
from sayou_core.system.settings import Settings

if TYPE_CHECKING:
    from sayou_core.search.models import Vectors

_BATCH = 32
_CLOSEST = 100
_UNRELATED = 0.15  # a cosine below this says nothing


class VectorStore:
    def __init__(self, path: str, settings: Settings) -> None:
        self._path = path
        self._settings = settings
        self._model = f"{settings.embedding_base_url} {models.embedding_model(settings)}"
        self._loaded: tuple[object, list[int], Vectors] | None = None
        self.missing = 0  # passages that had no vector yet when last looked at

    def fill(
        self, index: Index, deadline: float = float("inf"), progress: Progress | None = None
    ) -> int:
        """Embed the passages that have no vector, until `deadline`. Gives how many it did."""
        if self._is_loaded(index):
            return 0
        texts = {
            digest(text.encode()): text for (text,) in index.db.execute("SELECT text FROM passages")
        }
        with self._database() as db:
            known = {
                key
                for (key,) in db.execute("SELECT hash FROM vectors WHERE model = ?", (self._model,))
            }
            # Texts of one length waste no padding.
            todo = sorted(texts.keys() - known, key=lambda key: (len(texts[key]), key))
            self.missing = len(todo)
            for batch in (todo[start : start + _BATCH] for start in range(0, len(todo), _BATCH)):
                if time.monotonic() > deadline:
                    break
                vectors = models.embed(self._settings, [texts[key] for key in batch])
                rows = [
                    (self._model, key, v.tobytes()) for key, v in zip(batch, vectors, strict=True)
                ]
                with database.transaction(db):
                    db.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", rows)
                self.missing -= len(batch)
                if progress:
                    progress(len(todo) - self.missing, len(todo))
        return len(todo) - self.missing

    def closest(self, index: Index, query: str, scope: Scope) -> dict[int, float]:
        """The passages in `scope` nearest to `query`, scaled from 0 for the last to 1."""
        import numpy as np

        (wanted,) = models.embed(self._settings, [query[:2000]])
        ids, matrix = self._matrix(index, len(wanted))
        notes = list(catalog.ids(index, scope))
        in_scope = np.isin(np.array(ids, dtype=np.int64) // SLOTS, notes)
        cosines = np.where(in_scope, matrix @ wanted, -1)
        top = [n for n in np.argsort(-cosines, kind="stable")[:_CLOSEST] if cosines[n] > _UNRELATED]
        floor = cosines[top[-1]] - 1e-6 if len(top) == _CLOSEST else _UNRELATED
        return {ids[n]: float((cosines[n] - floor) / (cosines[top[0]] - floor)) for n in top}

    def _is_loaded(self, index: Index) -> bool:
        return bool(self._loaded and not self.missing and self._loaded[0] == _version(index))

    def _matrix(self, index: Index, size: int) -> tuple[list[int], Vectors]:
        import numpy as np

        if not (self._loaded and self._is_loaded(index)):
            self._loaded, ids, data = None, [], bytearray()
            with self._database() as db:
                for passage, text in index.db.execute("SELECT id, text FROM passages"):
                    query = "SELECT vector FROM vectors WHERE model = ? AND hash = ?"
                    if row := db.execute(query, (self._model, digest(text.encode()))).fetchone():
                        ids.append(passage)
                        data += row[0]
            if len(data) != len(ids) * size * 4:
                raise ProviderError(f"The model's vectors have changed size. Delete {self._path}.")
            matrix = np.frombuffer(data, dtype=np.float32).reshape(len(ids), size)
            self._loaded = None if self.missing else _version(index), ids, matrix
        return self._loaded[1:]

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(database.connect(self._path, 30)) as db:
                db.execute("PRAGMA synchronous = NORMAL")
                db.execute(
                    "CREATE TABLE IF NOT EXISTS vectors (model, hash, vector, UNIQUE (model, hash))"
                )
                yield db
        except sqlite3.DatabaseError as error:
            if not database.is_damage(error):
                raise
            discard(self._path)
            raise ProviderError(f"{self._path} was damaged, and will be made again.") from None


def discard(path: str) -> None:
    for ending in ("", "-journal"):
        disk.remove(path + ending)


def _version(index: Index) -> object:
    # A rebuilt index has the same last change but other ids, and another connection.
    return index, index.db.execute("SELECT change_id FROM state").fetchone()
