"""Writing, deleting and moving files."""

from __future__ import annotations

from sayou_core.errors import AlreadyExistsError, InvalidInputError
from sayou_core.store.change import PURGE, Change, Stamp
from sayou_core.store.content import MAX_BYTES, digest
from sayou_core.text import frontmatter, paths
from sayou_core.text.decode import interpret, split_lines
from sayou_core.workspace import arguments, lookup
from sayou_core.workspace.core import Workspace, operation
from sayou_core.workspace.results import DeleteResult, MoveResult, WriteResult


@operation
def write(
    ws: Workspace,
    path: str,
    content: str | bytes,
    *,
    source: str | None = None,
    content_type: str | None = None,
) -> WriteResult:
    path = paths.file_path(path)
    data = content if isinstance(content, bytes) else arguments.text("content", content).encode()
    kind, warning = _inspect(path, data, content_type)
    with ws.writing(path):
        change = put(ws, path, data, ws.stamp(source), content_type)
    result = WriteResult(
        path=path,
        version_number=change.version,
        version_id=change.id,
        size_bytes=len(data),
        content_hash=digest(data),
        content_type=kind,
    )
    warnings = [warning] if warning else []
    if problem := ws.mirror.problems.get(path):
        warnings.append(f"it is saved, but its copy in files/ is not up to date: {problem}")
    if warnings:
        result["warnings"] = warnings
    return result


@operation
def delete(ws: Workspace, path: str, *, source: str | None = None) -> DeleteResult:
    path = paths.file_path(path)
    with ws.writing(path):
        lookup.current(ws, path)
        ws.history.put(path, None, ws.stamp(source))
    return DeleteResult(path=path, deleted=True)


@operation
def move(ws: Workspace, old: str, new: str, *, source: str | None = None) -> MoveResult:
    old, new = paths.file_path(old), paths.file_path(new)
    with ws.writing(old, new):
        head = lookup.current(ws, old)
        check_free(ws, new)
        ws.history.move(head, new, ws.stamp(source))
    return MoveResult(source=old, destination=new, moved=True)


def put(
    ws: Workspace, path: str, data: bytes, stamp: Stamp, content_type: str | None = None
) -> Change:
    """Make `data` the file's content, inside `ws.writing`. The same bytes make no version."""
    key, head = digest(data), ws.history.current(path)
    meta = {"type": content_type} if content_type else {}
    if head and head.content == key:
        before, after = (interpret(path, data, m.get("type"))[0] for m in (head.meta, meta))
        if before == after:
            return head
    if ws.history.head(key, PURGE):
        raise InvalidInputError("This exact content was purged. Remove the purged text from it.")
    if not head:
        check_free(ws, path)
    return ws.history.put(path, data, stamp, meta)


def check_free(ws: Workspace, path: str) -> None:
    """No disk can hold a file and a folder of one name."""
    if ws.history.current(path):
        raise AlreadyExistsError(f"{path} already exists. Delete it first, or choose another path.")
    if ws.history.all_current(f"{path}/", limit=1):
        raise AlreadyExistsError(f"{path} is a folder. Give a file's path, such as {path}/note.md.")
    folder = path
    while folder := folder.rpartition("/")[0]:
        if ws.history.current(folder):
            raise AlreadyExistsError(f"{folder} is a file, not a folder. Choose another path.")


def _inspect(path: str, data: bytes, declared: str | None) -> tuple[str, str | None]:
    """The content type and any warning. Refuses what is past a limit."""
    if len(data) > MAX_BYTES:
        raise InvalidInputError(f"The content is over {MAX_BYTES // 2**20} MiB. Split it up.")
    content_type, text = interpret(path, data, declared)
    return content_type, frontmatter.parse(split_lines(text or ""), strict=True).warning
