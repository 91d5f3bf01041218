"""Reading a file or some of its lines, within a budget."""

from __future__ import annotations

from base64 import b64encode
from datetime import date

from sayou_core.errors import InvalidInputError
from sayou_core.store.change import Change
from sayou_core.text import frontmatter, markdown, tokens
from sayou_core.text.decode import encoding_warning, split_lines
from sayou_core.workspace import arguments, lookup
from sayou_core.workspace.core import Workspace, operation
from sayou_core.workspace.results import LinesResult, ReadResult, Section


@operation
def read(
    ws: Workspace,
    path: str,
    *,
    token_budget: int | None = 4000,
    version: int | None = None,
    as_of: str | date | None = None,
) -> ReadResult:
    budget = _budget(token_budget)
    change = _chosen(ws, path, version, as_of)
    data = ws.history.read(change)
    content_type, text = ws.history.interpret(change, data)
    lines = split_lines(text or "")
    header = frontmatter.parse(lines)
    result = ReadResult(
        path=lookup.head(ws, path).key,
        content=text or "",
        content_type=content_type,
        version_number=change.version,
        frontmatter=change.generated | header.fields,
        size_bytes=len(data),
        truncated=False,
    )
    ws.hand_edit_warnings.pop(change.key, None)  # this result gives the same warning
    about_encoding = encoding_warning(change.key, data, ws.history.encoding(change))
    if warnings := [warning for warning in (about_encoding, header.warning) if warning]:
        result["warnings"] = warnings
    if text is None:
        # Part of a binary file is of no use, so it comes whole or not at all.
        fits = len(data) <= 3 * budget  # three bytes are four characters of base64, or one token
        result.update({"content": b64encode(data).decode() if fits else ""})
        result.update({"encoding": "base64", "truncated": not fits})
    elif tokens.count(text) > budget:
        content, sections = _overview(lines, header.body_start, budget)
        result.update({"content": content, "truncated": True})
        result.update({"total_lines": len(lines), "sections": sections})
    return result


@operation
def read_lines(
    ws: Workspace,
    path: str,
    line_start: int = 1,
    line_end: int | None = None,
    *,
    token_budget: int | None = None,
    version: int | None = None,
    as_of: str | date | None = None,
) -> LinesResult:
    """Lines count from 1, frontmatter included. The result's `line_end` is the last one given."""
    change = _chosen(ws, path, version, as_of)
    content_type, text = ws.history.interpret(change, ws.history.read(change))
    if text is None:
        raise InvalidInputError(
            f"{change.key} is {content_type}, which has no lines. Read it whole."
        )
    lines = split_lines(text)
    start = arguments.whole_number("line_start", line_start)
    if start > max(len(lines), 1):
        raise InvalidInputError(f"{change.key} has {len(lines)} lines. Start at one of them.")
    end = len(lines) if line_end is None else arguments.whole_number("line_end", line_end, start)
    wanted = "\n".join(lines[start - 1 : end])
    content = _opening(wanted, _budget(token_budget))
    return LinesResult(
        path=lookup.head(ws, path).key,
        line_start=start,
        line_end=min(start + content.count("\n"), len(lines)),
        total_lines=len(lines),
        content=content,
        truncated=content != wanted,
    )


def _chosen(ws: Workspace, path: str, version: int | None, as_of: str | date | None) -> Change:
    if version is not None and as_of is not None:
        raise InvalidInputError("Give either a version or as_of, not both.")
    if as_of is not None:
        return lookup.as_of(ws, path, as_of)
    return lookup.current(ws, path) if version is None else lookup.version(ws, path, version)


def _budget(token_budget: int | None) -> int:
    return 2**31 if token_budget is None else arguments.whole_number("token_budget", token_budget)


def _opening(text: str, budget: int) -> str:
    """As many whole lines as fit in `budget`, or the start of the first line if none does."""
    if tokens.count(text) <= budget:
        return text
    part = tokens.fit(text, budget)
    return part.rpartition("\n")[0] if "\n" in part else part


def _overview(lines: list[str], body_start: int, budget: int) -> tuple[str, list[Section]]:
    """What is shown of a file over the budget: its opening, an outline, and how to read on."""
    advice = "[Showing {} of {} lines. Go on with line_start={}, or give line_start and line_end.]"
    room = budget - tokens.count(advice.format(len(lines), len(lines), len(lines))) - 4
    found = markdown.sections(lines, body_start)
    # If the outline would not fit, drop the deepest headings, so that it still covers the file.
    for level in range(6, 0, -1):
        if (upper := [s for s in found if s.level <= level]) and len(found) * 10 > room // 2:
            found = upper
    rows = [f"{s.line_start}-{s.line_end} {tokens.clip(s.heading, 80)}" for s in found]
    outline = _opening("\n".join(["Outline:", *rows]), room // 2)
    listed = found[: outline.count("\n")]
    outline = outline if listed else ""
    opening = _opening("\n".join(lines), room - tokens.count(outline))
    shown = len(split_lines(opening + "\n")) if opening else 0
    whole = shown if shown and opening.endswith(lines[shown - 1]) else max(shown - 1, 0)
    parts = (opening, outline, advice.format(whole, len(lines), whole + 1))
    content = tokens.fit("\n\n".join(filter(None, parts)), budget)
    return content, [
        Section(heading=tokens.clip(s.heading, 200), line_start=s.line_start, line_end=s.line_end)
        for s in listed
    ]
