"""Projects, as the folders that hold their notes."""

from __future__ import annotations

from sayou_core.errors import InvalidInputError, NotFoundError
from sayou_core.store import names
from sayou_core.text import paths
from sayou_core.workspace import writing
from sayou_core.workspace.core import Workspace, operation


@operation
def counts(ws: Workspace) -> dict[str | None, tuple[int, int]]:
    """How many saved notes and session notes each project has. Shared notes are under None."""
    with ws.searching() as index:
        rows = index.db.execute(
            "SELECT project, sum(NOT is_session), sum(is_session) FROM notes GROUP BY project"
        )
        return {project: (notes, sessions) for project, notes, sessions in rows}


@operation
def merge(ws: Workspace, old: str, new: str) -> int:
    """Move every note of the project `old` into `new`, keeping both where names collide."""
    if old == new:
        raise InvalidInputError(f"{old} is this project already. Name the other one.")
    source, destination = (paths.file_path(paths.project_folder(name)) for name in (old, new))
    with ws.writing():
        if not (heads := ws.history.all_current(f"{source}/")):
            raise NotFoundError(f"The project {old} has no notes. `sayou project list` names them.")
        for head in heads:
            path = destination + head.key.removeprefix(source)
            if ws.history.current(path):
                path = names.distinct(path, head.id)
            writing.check_free(ws.history, path)
            ws.history.move(head, path, ws.stamp())
    return len(heads)


@operation
def warnings(ws: Workspace) -> list[str]:
    """Whatever keeps a file from being read as its author meant."""
    with ws.searching() as index:
        rows = index.db.execute(
            "SELECT path, warning FROM details JOIN notes USING (id) WHERE warning NOT NULL"
        ).fetchall()
    return [f"{path}: {warning}" for path, warning in [*ws.mirror.problems.items(), *rows]]
