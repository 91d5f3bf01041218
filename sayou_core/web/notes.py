"""The pages that find and show notes."""

from __future__ import annotations

from typing import Any
from urllib.parse import quote

from starlette.responses import RedirectResponse, Response

from sayou_core.sync import diff3
from sayou_core.text import paths
from sayou_core.text.decode import MARKDOWN
from sayou_core.web import diffs, guard, markup
from sayou_core.web.visit import BRANCH_SIZE, Visit
from sayou_core.workspace import versions
from sayou_core.workspace.console import browse, note_page

_PAGE = 20
_VERSIONS = 50
_SHOWN_CHARS = 30_000  # at first, which bounds the time that Markdown takes
_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")


def search(visit: Visit) -> Response:
    found = _found(visit)
    folder = paths.folder_path(found["filters"].folder)
    choices = browse.choices(visit.ws)
    return visit.page("search", at=folder and f"{folder}/", choices=choices, **found)


def results(visit: Visit) -> Response:
    return visit.fragment("results", **_found(visit))


def _found(visit: Visit) -> dict[str, Any]:
    filters = browse.Filters(*map(visit.text, browse.Filters._fields))
    query, start = visit.text("q"), visit.number("start")
    size = max(visit.number("size"), _PAGE)
    found = browse.find(visit.ws, query, filters, start, size)
    return {"query": query, "filters": filters, "start": start, "size": size, "found": found}


def branch(visit: Visit) -> Response:
    found = browse.branch(visit.ws, visit.text("folder"), BRANCH_SIZE)
    return visit.fragment("branch", branch=found)


def note(visit: Visit) -> Response:
    path, is_deleted = note_page.whereabouts(visit.ws, visit.path)
    if is_deleted or path != visit.path:
        return RedirectResponse(visit.url("history" if is_deleted else "note", path=path), 303)
    found = note_page.inspect(visit.ws, path)
    text = found.text or ""
    if is_cut := len(text) > _SHOWN_CHARS and not visit.text("whole"):
        text = text[: text.rfind("\n", _SHOWN_CHARS // 2, _SHOWN_CHARS) + 1 or _SHOWN_CHARS]
    # A conflict's marks would read as a heading and seven quotations.
    is_markdown = found.note.content_type.startswith(MARKDOWN) and not diff3.has_marks(text)
    document = markup.Document(text if is_markdown else "", found.note.title)
    links = note_page.connections(visit.ws, path, document.targets())
    return visit.page(
        "note",
        at=path,
        note=found,
        html=document.html(links.targets, visit.url) if is_markdown else None,
        text=text,
        is_cut=is_cut,
        is_picture=found.note.content_type in _PICTURES,
        links=links,
        most_links=note_page.MAX_LINKS,
    )


def raw(visit: Visit) -> Response:
    """Always a download. A picture keeps its type for <img>, in which an SVG runs nothing."""
    data, content_type, _ = note_page.content(visit.ws, visit.path, visit.number("v") or None)
    name = quote(paths.filename(visit.path), safe="")
    headers = {
        "content-disposition": f"attachment; filename*=UTF-8''{name}",
        "content-security-policy": guard.SANDBOX,
    }
    shown_as = content_type if content_type in _PICTURES else "application/octet-stream"
    return Response(data, headers=headers, media_type=shown_as)


def history(visit: Visit) -> Response:
    limit = visit.number("limit", _VERSIONS)
    past = versions.history(visit.ws, visit.path, limit=limit + 1)
    numbers = [version["version_number"] for version in past["versions"]]
    chosen = visit.number("v", numbers[0])
    against = visit.number("against", next((n for n in numbers if n < chosen), 0))
    new = note_page.content(visit.ws, visit.path, chosen)
    old = note_page.content(visit.ws, visit.path, against) if against else (b"", "", "")
    return visit.page(
        "history",
        at=visit.path,
        past=past,
        limit=limit,
        chosen=chosen,
        against=against,
        diff=None if old[2] is None or new[2] is None else diffs.between(old[2], new[2]),
        is_same=old[0] == new[0],
    )
