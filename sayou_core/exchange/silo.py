"""Importing silo's memories, with their tags and the relations between tags."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial

from sayou_core.errors import InvalidInputError
from sayou_core.exchange import batch
from sayou_core.exchange.batch import Item, Marks, Report
from sayou_core.search.index import Progress
from sayou_core.store import names
from sayou_core.store.change import IMPORT, TAG, canonical
from sayou_core.store.folder import Folder
from sayou_core.store.history import History
from sayou_core.system import git
from sayou_core.system.projects import Registry
from sayou_core.text import dates, paths, record, tokens
from sayou_core.text.decode import decode_stored, guess_encoding, split_lines
from sayou_core.text.fields import tag_key
from sayou_core.workspace import write
from sayou_core.workspace.core import Workspace

SOURCE = "silo"


def import_store(
    ws: Workspace, directory: str, *, dry_run: bool = False, progress: Progress | None = None
) -> Report:
    root = os.path.expanduser(directory)
    memories, report, marks = Folder(os.path.join(root, "memories")), Report(dry_run), Marks()
    if not os.path.isdir(memories.root):
        raise InvalidInputError(f"There is no {memories.root}. Name a folder such as ~/.silo.")
    found = sorted(name for name, _ in memories.walk() if name.lower().endswith(".md"))
    items: list[Item] = [(n, partial(_memory, ws, memories, marks, report, n)) for n in found]
    with report.attempt("graph.db"):
        items += _relations(ws, os.path.join(root, "graph.db"))
    batch.run(ws, items, report, progress)
    return report


def _memory(
    ws: Workspace, memories: Folder, marks: Marks, report: Report, name: str, history: History
) -> bool:
    found = batch.read(memories, name)
    encoding = guess_encoding(found.data)
    header, body = _parse(decode_stored(found.data, encoding))
    memory_id = header.setdefault("id", paths.stem(name))
    data = _as_note(header, body).encode()
    mark = f"silo:{memory_id}"
    if marks.is_purged(history, mark):
        return False
    if earlier := marks.of(history).get(mark):
        path = history.follow(earlier, 0)
        head = history.head(path)
        if head and not batch.is_news(history, head, data, SOURCE, report):
            return False
    else:
        path = paths.file_path(
            f"{_folder(ws, header.get('source'), report.dry_run)}/{memory_id}.md"
        )
        path = names.distinct(path, mark) if history.head(path) else path
        write.check_free(history, path)
    created = header.get("created_at") if not earlier else None
    stamp = ws.stamp(SOURCE, dates.parse_moment(created) if created else None)
    history.put(path, data, stamp, {IMPORT: mark})
    report.warn_of_encoding(name, found.data, encoding)
    return True


def _parse(text: str) -> tuple[dict[str, str], str]:
    """A memory's header and body. The header is not YAML: a value is all after the first colon."""
    lines = split_lines(text.lstrip())
    fences = [n for n, line in enumerate(lines) if line.rstrip() == "---"]
    if fences[:1] != [0] or len(fences) < 2:
        raise InvalidInputError("It has no header between two --- lines, so it is not silo's.")
    pairs = (line.partition(":") for line in lines[1 : fences[1]])
    header = {key.strip().lower(): value.strip() for key, colon, value in pairs if colon}
    return header, "\n".join(lines[fences[1] + 1 :]).strip("\n")


def _as_note(header: dict[str, str], body: str) -> str:
    title = tokens.one_line(body.strip().partition("\n")[0].lstrip("# "), 80)
    fields = {"title": title, **header, "tags": header.get("tags", "").split()}
    lines = (record.line(key, value) for key, value in fields.items())
    return f"---\n{''.join(lines)}---\n{body}\n"


def _folder(ws: Workspace, source: str | None, dry_run: bool) -> str:
    """A memory's folder: its project's if that repository is on this machine, or a shared one."""
    if not (source and os.path.isdir(source) and git.find(source)):
        return "memories"
    project = Registry(ws.settings.home).project_of(source, remember=not dry_run)
    return f"{paths.project_folder(project)}/memories"


def _relations(ws: Workspace, database: str) -> Iterator[Item]:
    if not os.path.exists(database):
        return

    def relate(key: str, weight: float, history: History) -> bool:
        data = canonical({"weight": weight}).encode()
        if is_new := not history.head(key, TAG):
            history.put(key, data, ws.stamp(SOURCE), kind=TAG)
        return is_new

    with batch.foreign_database(database) as db:
        rows = db.execute(
            "SELECT a.key, b.key, relation, weight FROM tag_edges"
            " JOIN tag_nodes a ON a.id = source_id JOIN tag_nodes b ON b.id = target_id"
            " WHERE origin = 'explicit' ORDER BY 1, 2, 3"
        ).fetchall()
    for source, target, relation, weight in rows:
        key = canonical([tag_key(source), tag_key(target), relation])
        yield f"{source} {relation} {target}", partial(relate, key, weight)
