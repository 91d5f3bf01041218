"""Working out which file a link points to.

The answer is never stored, so a link stays right as files are added, deleted and moved.
"""

from __future__ import annotations

import posixpath
from collections import defaultdict

from sayou_core.search.index import Index
from sayou_core.store.history import History
from sayou_core.text import paths
from sayou_core.text.links import name_key, path_key


class Resolver:
    def __init__(self, index: Index, history: History) -> None:
        self._index = index
        # This maps a file's current path to the paths that it had before.
        self._former_paths: dict[str, list[str]] = defaultdict(list)
        # This maps a name that a file used to have to its old path and its current one.
        self._moved: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for gone in history.moved_away():
            now = history.follow(gone.key, gone.seq - 1)
            self._former_paths[now].append(gone.key)
            self._moved[name_key(gone.key)].append((gone.key, now))

    def names_of(self, path: str) -> set[str]:
        """Every name that a link to `path` can use."""
        aliases = self._index.db.execute(
            "SELECT name FROM names JOIN notes ON note = id WHERE path = ?", (path,)
        )
        idents = self._index.db.execute("SELECT ident FROM notes WHERE path = ?", (path,))
        known = (path, *self._former_paths.get(path, ()), *(name for (name,) in idents if name))
        return {name for (name,) in aliases} | set(map(name_key, known))

    def resolve(self, source: str, target: str) -> str:
        """The path that a link to `target`, written in the note at `source`, points to.

        Like Obsidian, it tries a path from the note's folder, a path from the root, a file name
        and an alias, in that order. Last it tries `target` as a note's `id`. If no file fits, it
        gives the path that the missing file would have.
        """
        sources = (source, *self._former_paths.get(source, ()))
        beside = [posixpath.normpath(posixpath.join(posixpath.dirname(s), target)) for s in sources]
        exact = [path_key(path.lstrip("/")) for path in (*beside, target)]
        ending = "/" + path_key(target)
        rows = self._index.db.execute(
            "SELECT path, is_alias FROM names JOIN notes ON id = note WHERE name = ?",
            (name_key(target),),
        )
        candidates = [(path, path, is_alias) for path, is_alias in rows]
        candidates += [(old, new, False) for old, new in self._moved.get(name_key(target), ())]
        ranked = []
        for known_as, path, is_alias in candidates:
            key, project = path_key(known_as), paths.project_of(known_as)
            if not is_alias and key in exact:
                rank = exact.index(key)
            # A bare name never reaches into another project.
            elif project not in (None, paths.project_of(source)):
                continue
            elif is_alias or key.endswith(ending):
                rank = len(exact) + 2 * is_alias + (project is None)
            else:
                continue
            is_respelled = not known_as.removesuffix(".md").endswith(target.removesuffix(".md"))
            # Ties go to a file that has not moved, then the exact spelling, then the shallowest.
            ranked.append(((rank, known_as != path, is_respelled, path.count("/")), path))
        if ranked:
            _, best = min(ranked)
            return str(best)
        query = "SELECT path FROM notes WHERE ident = ? ORDER BY project IS NOT ?, path"
        if row := self._index.db.execute(query, (target, paths.project_of(source))).fetchone():
            (path,) = row
            return str(path)
        return beside[0].lstrip("/") + ("" if "." in paths.filename(target) else ".md")
