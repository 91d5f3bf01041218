"""One function per tool in the manifest. Each answers with one Markdown text."""

from __future__ import annotations

import base64
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sayou_core.errors import InvalidInputError, StoreError
from sayou_core.mcp.manifest import current_project
from sayou_core.text import fence, paths, tokens
from sayou_core.text.decode import is_text_type
from sayou_core.workspace import arguments, finding, listing, reading, versions, writing
from sayou_core.workspace.core import Workspace

LIST_TOKENS = 4000
# Claude Code turns a result of over 50,000 characters into a file.
MAX_TOKENS = 12_000


def memory_recall(ws: Workspace, query: str, token_budget: int, **scope: Any) -> str:
    budget = min(arguments.whole_number("token_budget", token_budget), MAX_TOKENS)
    room = budget - tokens.count(fence.wrap(""))
    if room < 40:
        raise InvalidInputError(f"token_budget is {budget}. Give {budget - room + 40} or more.")
    found = finding.recall(ws, query, token_budget=room, near=current_project(), **scope)
    if not found["results"]:
        return "Nothing in memory matches. Try other words, or workspace_list to look around."
    return fence.wrap(tokens.fit(fence.defuse(found["context"]), room))


def workspace_write(
    ws: Workspace,
    path: str,
    content: str,
    source: str | None = None,
    content_type: str | None = None,
) -> str:
    data: str | bytes = content
    if content_type and not is_text_type(content_type):
        try:
            data = base64.b64decode("".join(content.split()), validate=True)
        except ValueError:
            raise InvalidInputError(f"Content of type {content_type} must be base64.") from None
    written = writing.write(ws, path, data, source=source, content_type=content_type)
    lines = [
        f"Written {written['path']} v{written['version_number']} "
        f"({written['size_bytes']} bytes, hash: {written['content_hash'][:12]})",
        *(f"Warning: {warning}." for warning in written.get("warnings", ())),
    ]
    with suppress(StoreError):  # the write is done, and must not read as failed for want of a hint
        if written["version_number"] == 1 and (alike := finding.similar(ws, written["path"])):
            named = ", ".join(f"{record.path} ({record.date})" for record in alike)
            lines.append(f"Similar notes: {named}. If this replaces one, add `supersedes: <path>`.")
    return "\n".join(lines)


def workspace_read(
    ws: Workspace,
    path: str,
    token_budget: int,
    version: int | None = None,
    line_start: int | None = None,
    line_end: int | None = None,
) -> str:
    budget = min(arguments.whole_number("token_budget", token_budget), MAX_TOKENS)
    room = max(budget - tokens.count(path) - 30, 1)  # the rest is for the heading
    if line_start is None and line_end is None:
        note = reading.read(ws, path, token_budget=room, version=version)
        facts = f"v{note['version_number']}, {note['size_bytes']} bytes"
        if "encoding" in note:
            advice = "over the token budget, so not shown" if note["truncated"] else "base64"
            facts += f", {note['content_type']}, {advice}"
        return f"**{note['path']}** ({facts})\n\n{note['content']}"
    start = 1 if line_start is None else line_start
    part = reading.read_lines(ws, path, start, line_end, token_budget=room, version=version)
    facts = f"lines {part['line_start']}-{part['line_end']} of {part['total_lines']}"
    if part["truncated"]:
        facts += f"; cut to the budget, go on with line_start={part['line_end'] + 1}"
    return f"**{part['path']}** ({facts})\n\n{part['content']}"


def workspace_list(ws: Workspace, path: str, recursive: bool = False) -> str:
    found = listing.list_folder(ws, path, recursive=recursive)
    lines = [f"**{found['path']}** ({found['file_count']} files)"]
    if found["path"] in ("/", "projects/"):
        lines.append(f"This project's folder: {paths.project_folder(current_project())}/")
    if found["subfolders"]:
        lines.append(tokens.clip(f"Folders: {'/, '.join(found['subfolders'])}/", 4000))
    if found["files"]:
        lines += ["", *found["index_content"].split("\n")]
    return bounded(lines, "List a subfolder, or search.")


def workspace_search(ws: Workspace, chunk_level: bool = False, **criteria: Any) -> str:
    if chunk_level:
        query = criteria.pop("query", "")
        passages = finding.search_passages(ws, query, near=current_project(), **criteria)
        lines = [f"Found {len(passages)} passages"] + [
            f"- {hit['path']} (lines {hit['line_start']}-{hit['line_end']}, {hit['date']}): "
            + tokens.one_line(hit["text"], 300)
            for hit in passages
        ]
    else:
        found = finding.search(ws, near=current_project(), **criteria)
        lines = [f"Found {found['total']} files"]
        for hit in found["results"]:
            facts = f"lines {hit['line_start']}-{hit['line_end']}, {hit['date']}"
            if "superseded_by" in hit:
                facts += f", superseded by {hit['superseded_by']}"
            lines.append(f"- {hit['path']} ({facts}): {tokens.clip(hit['snippet'], 300)}")
    return bounded(lines, "Narrow the search.")


def workspace_delete(ws: Workspace, path: str) -> str:
    return f"Deleted {writing.delete(ws, path)['path']}"


def workspace_history(
    ws: Workspace, path: str, limit: int, version_a: int | None = None, version_b: int | None = None
) -> str:
    if version_a is not None and version_b is not None:
        changes = versions.diff(ws, path, version_a, version_b)
        lines = changes["diff"].split("\n") if changes["has_changes"] else ["No changes"]
        return bounded(lines, "Read each version instead.")
    if version_a is not None or version_b is not None:
        raise InvalidInputError("A diff needs both version_a and version_b.")
    found = versions.history(ws, path, limit=limit)
    lines = [f"**{found['path']}** ({found['total']} versions{', deleted' * found['deleted']})"] + [
        f"- v{v['version_number']}: {v['created_at'][:19]}Z, {v['size_bytes']} bytes, "
        f"by {v['created_by']}" + (f" ({v['source']})" if v["source"] else "")
        for v in found["versions"]
    ]
    return bounded(lines, "Use a lower limit.")


def bounded(lines: list[str], advice: str) -> str:
    """As many lines as the budget for lists allows, and a count of the rest."""
    text = fence.defuse("\n".join(lines))
    if tokens.count(text) <= LIST_TOKENS:
        return text
    kept = tokens.fit(text, LIST_TOKENS - 30).rpartition("\n")[0]
    return f"{kept}\n[{len(lines) - kept.count(chr(10)) - 1} more lines. {advice}]"


HANDLERS: dict[str, Callable[..., str]] = {
    handler.__name__: handler
    for handler in (
        memory_recall,
        workspace_write,
        workspace_read,
        workspace_list,
        workspace_search,
        workspace_delete,
        workspace_history,
    )
}
