"""Reading and searching a note by chunks. A chunk is a section, or a part of a long section."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sayou_core.errors import NotFoundError
from sayou_core.text import frontmatter, markdown, paths, tokens
from sayou_core.text.decode import split_lines
from sayou_core.workspace import arguments, lookup
from sayou_core.workspace.core import Workspace, operation
from sayou_core.workspace.results import (
    Chunk,
    ChunkHit,
    ChunkResult,
    ChunkSearchResult,
    ChunksResult,
)
from sayou_core.workspace.search import passages

_MAX_CHARS = 4000


@operation
def outline(ws: Workspace, path: str) -> ChunksResult:
    head = lookup.current(ws, path)
    found = [chunk for chunk, _ in _split(lookup.text(ws, head) or "")]
    return ChunksResult(path=head.key, total=len(found), chunks=found)


@operation
def read(ws: Workspace, path: str, chunk_index: int) -> ChunkResult:
    head = lookup.current(ws, path)
    found = _split(lookup.text(ws, head) or "")
    if arguments.whole_number("chunk_index", chunk_index, 0) >= len(found):
        raise NotFoundError(f"{head.key} has {len(found)} chunks, numbered from 0.")
    chunk, text = found[chunk_index]
    return ChunkResult(path=head.key, content=text, **chunk)


@operation
def search(
    ws: Workspace,
    query: str,
    *,
    filters: Mapping[str, Any] | None = None,
    path_pattern: str | None = None,
    limit: int = 20,
    near: str | None = None,
) -> ChunkSearchResult:
    """The chunks that match `query`, each ranked by its best passage and previewed with it."""
    outlines: dict[str, list[Chunk]] = {}
    hits: dict[tuple[str, int], ChunkHit] = {}
    for passage in passages(ws, query, filters, path_pattern, limit, near):
        path = passage["path"]
        if path not in outlines:
            head = ws.history.current(path)
            outlines[path] = [chunk for chunk, _ in _split((head and lookup.text(ws, head)) or "")]
        for chunk in outlines[path]:
            is_in_it = chunk["line_start"] <= passage["line_end"] <= chunk["line_end"]
            if is_in_it and len(hits) < limit and (path, chunk["chunk_index"]) not in hits:
                hits[path, chunk["chunk_index"]] = ChunkHit(
                    path=path,
                    filename=paths.filename(path),
                    content_preview=passage["text"],
                    score=passage["score"],
                    date=passage["date"],
                    **chunk,
                )
    return ChunkSearchResult(query=query, total=len(hits), results=list(hits.values()))


def _split(text: str) -> list[tuple[Chunk, str]]:
    lines = split_lines(text)
    start = frontmatter.parse(lines).body_start
    sections = markdown.sections(lines, start)
    opening_end = sections[0].line_start - 1 if sections else len(lines)
    found: list[tuple[Chunk, str]] = []
    for section in (markdown.Section("", 0, start + 1, opening_end), *sections):
        first = section.line_start
        while first <= section.line_end:
            last = _end_of_part(lines, first, section.line_end)
            if (body := "\n".join(lines[first - 1 : last])).strip():
                chunk = Chunk(
                    chunk_index=len(found),
                    heading=section.heading or None,
                    heading_level=section.level or None,
                    line_start=first,
                    line_end=last,
                    char_count=len(body),
                    token_estimate=tokens.count(body),
                )
                found.append((chunk, body))
            first = last + 1
    return found


def _end_of_part(lines: list[str], first: int, end: int) -> int:
    """The last line of a chunk that starts at `first`.

    A long section is cut at a blank line, if there is one past the chunk's first quarter.
    """
    size = blank = 0
    for number in range(first, end + 1):
        size += len(lines[number - 1]) + 1
        if size > _MAX_CHARS and number > first:
            return blank or number - 1
        if not lines[number - 1].strip() and size > _MAX_CHARS // 4:
            blank = number
    return end
