"""Writing, deleting, moving, copying and restoring files."""

from __future__ import annotations

from sayou_core.errors import AlreadyExistsError, ConflictError, InvalidInputError
from sayou_core.store.change import Change, Stamp
from sayou_core.store.content import MAX_BYTES, digest
from sayou_core.store.history import History
from sayou_core.text import edits, frontmatter, paths
from sayou_core.text.decode import interpret, is_text_type
from sayou_core.workspace import arguments, lookup
from sayou_core.workspace.core import Workspace, operation
from sayou_core.workspace.results import CopyResult, DeleteResult, MoveResult, WriteResult


@operation
def write(
    ws: Workspace,
    path: str,
    content: str | bytes,
    *,
    source: str | None = None,
    content_type: str | None = None,
    append: bool = False,
    replace: str | None = None,
    expected_version: int | None = None,
) -> WriteResult:
    path = paths.file_path(path)
    if append and replace is not None:
        raise InvalidInputError("Give either append or replace, not both.")
    data = content if isinstance(content, bytes) else arguments.text("content", content).encode()
    # The file is read inside the lock: an edit made from an earlier reading would lose updates.
    with ws.writing(path):
        head = ws.history.current(path)
        if expected_version is not None:
            _check_version(path, head, expected_version)
        if replace is not None or (append and head):
            head = lookup.current(ws, path)
            data = _edited(ws, head, data, replace)
            content_type = content_type or head.meta.get("type")
        kind, warning = inspect(path, data, content_type)
        change = put(ws.history, path, data, ws.stamp(source), content_type)
    result = _written(ws, change, data, kind, warning)
    if ws.settings.auto_metadata_enabled and is_text_type(kind) and not change.generated:
        from sayou_core.workspace import metadata

        if error := metadata.generate_metadata(ws, path).get("error"):
            result.setdefault("warnings", []).append(f"it is saved, without metadata: {error}")
    return result


@operation
def restore(
    ws: Workspace, path: str, version: int | None = None, *, source: str | None = None
) -> WriteResult:
    """Make an old version the newest. With no version, bring back a deleted file."""
    path = paths.file_path(path)
    with ws.writing(path):
        head = lookup.head(ws, path)
        if version is None and head.content:
            raise InvalidInputError(f"{path} is not deleted. Give the version to go back to.")
        old = lookup.version(ws, path, head.version if version is None else version)
        data = ws.history.read(old)
        change = put(ws.history, path, data, ws.stamp(source), old.meta.get("type"))
    return _written(ws, change, data, interpret(path, data, old.meta.get("type"))[0])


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
        check_free(ws.history, new)
        ws.history.move(head, new, ws.stamp(source))
    return MoveResult(source=old, destination=new, moved=True)


@operation
def copy(ws: Workspace, old: str, new: str, *, source: str | None = None) -> CopyResult:
    old, new = paths.file_path(old), paths.file_path(new)
    with ws.writing(old, new):
        head = lookup.current(ws, old)
        check_free(ws.history, new)
        meta = {**head.content_meta, "copied_from": old}
        ws.history.put(new, ws.history.read(head), ws.stamp(source), meta)
    return CopyResult(source=old, destination=new, copied=True)


def put(
    history: History, path: str, data: bytes, stamp: Stamp, content_type: str | None = None
) -> Change:
    """Make `data` the file's content, inside a transaction. The same bytes make no version."""
    head = history.current(path)
    if not head:
        check_free(history, path)
    elif head.content == digest(data):
        before, after = (interpret(path, data, t)[0] for t in (head.meta.get("type"), content_type))
        if before == after:
            return head
    return history.put(path, data, stamp, {"type": content_type} if content_type else {})


def check_free(history: History, path: str) -> None:
    """No disk can hold a file and a folder of one name."""
    if history.current(path):
        raise AlreadyExistsError(f"{path} already exists. Delete it first, or choose another path.")
    if history.all_current(f"{path}/", limit=1):
        raise AlreadyExistsError(f"{path} is a folder. Give a file's path, such as {path}/note.md.")
    folder = path
    while folder := folder.rpartition("/")[0]:
        if history.current(folder):
            raise AlreadyExistsError(f"{folder} is a file, not a folder. Choose another path.")


def inspect(path: str, data: bytes, declared: str | None = None) -> tuple[str, str | None]:
    """The content type and any warning. Refuses what is past a limit."""
    if len(data) > MAX_BYTES:
        raise InvalidInputError(f"The content is over {MAX_BYTES // 2**20} MiB. Split it up.")
    if declared and not (len(declared) < 200 and "/" in declared and declared.isprintable()):
        raise InvalidInputError(f"{declared[:50]!r} is no content type. Give one like text/plain.")
    content_type, text = interpret(path, data, declared)
    return content_type, frontmatter.check(text or "")


def _check_version(path: str, head: Change | None, expected: int) -> None:
    """Version 0 stands for no file."""
    if arguments.whole_number("expected_version", expected, 0) != (head.version if head else 0):
        state = f"is at version {head.version}" if head else "does not exist, so is at version 0"
        raise ConflictError(f"{path} {state}, not {expected}. Read it again.")


def _edited(ws: Workspace, head: Change, addition: bytes, replace: str | None) -> bytes:
    data = ws.history.read(head)
    _, text = interpret(head.key, addition, head.meta.get("type"))
    if text is None or interpret(head.key, data, head.meta.get("type"))[1] is None:
        raise InvalidInputError(f"Only text can be edited in part. Write {head.key} whole.")
    if replace is None:
        return edits.append(data, text) if text else data
    return edits.replace(data, arguments.text("replace", replace), text)


def _written(
    ws: Workspace, change: Change, data: bytes, content_type: str, warning: str | None = None
) -> WriteResult:
    result = WriteResult(
        path=change.key,
        version_number=change.version,
        version_id=change.version_id,
        size_bytes=len(data),
        content_hash=change.content or "",
        content_type=content_type,
    )
    warnings = [warning] if warning else []
    if problem := ws.mirror.problems.get(change.key):
        warnings.append(f"it is saved, but its copy in files/ is not up to date: {problem}")
    if warnings:
        result["warnings"] = warnings
    return result
