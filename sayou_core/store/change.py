"""The one record that everything stored is made of."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from sayou_core.store.content import digest

FILE = "file"
KV = "kv"
LINK = "link"
TAG = "tag"
PURGE = "purge"
MERGE = "merge"  # the `source` of a change that only reconciles others
ANNOTATES = "annotates"  # in `meta`: the version that this only adds generated fields to
IMPORT = "import"  # in `meta`: the record of another program that a change came from


canonical = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode


class Stamp(NamedTuple):
    """When a change was made, by whom and with what."""

    time: int
    author: str
    source: str | None


class Change(NamedTuple):
    seq: int
    id: str
    kind: str
    key: str
    content: str | None
    parents: tuple[str, ...]
    time: int
    author: str
    source: str | None
    meta: dict[str, str]
    version: int

    @classmethod
    def from_row(cls, row: tuple[Any, ...]) -> Change:
        parents = () if row[5] == "[]" else tuple(json.loads(row[5]))
        meta = {} if row[9] == "{}" else json.loads(row[9])
        return cls._make((*row[:5], parents, *row[6:9], meta, row[10]))

    def computed_id(self) -> str:
        """The hash of every field that is the same in all copies."""
        return digest(canonical(self[2:10]).encode())

    @property
    def stamp(self) -> Stamp:
        return Stamp(self.time, self.author, self.source)

    @property
    def version_id(self) -> str:
        """An imported version keeps the id that it had."""
        return self.meta.get(ANNOTATES) or self.meta.get("version_id", self.id)

    @property
    def generated(self) -> dict[str, Any]:
        """Frontmatter fields that a model made, which are kept beside the file's bytes."""
        return dict(json.loads(self.meta.get("generated", "{}")))

    @property
    def content_meta(self) -> dict[str, str]:
        """The part of `meta` that describes the content, and so goes wherever that goes."""
        return {key: self.meta[key] for key in ("type", "generated") if key in self.meta}

    @property
    def is_version(self) -> bool:
        is_plain_move = "moved_from" in self.meta and len(self.parents) == 1
        return self.content is not None and not is_plain_move and ANNOTATES not in self.meta
