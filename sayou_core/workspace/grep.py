"""Finding exact text, line by line."""

from __future__ import annotations

import time

from sayou_core.errors import InvalidInputError
from sayou_core.text import paths
from sayou_core.text.decode import split_lines
from sayou_core.workspace import arguments, lookup
from sayou_core.workspace.core import Workspace, operation
from sayou_core.workspace.results import GrepFile, GrepMatch, GrepResult

REGEX_SECONDS = 5.0
MAX_MATCHES = 2000  # matches beyond this many are counted but not listed
_MAX_CONTEXT, _LINE_CHARS, _MAX_REPEATS = 50, 400, 100_000


@operation
def grep(
    ws: Workspace,
    query: str,
    *,
    path_pattern: str | None = None,
    context_lines: int = 2,
    regex: bool = False,
) -> GrepResult:
    around = min(arguments.whole_number("context_lines", context_lines, 0), _MAX_CONTEXT)
    pattern = paths.folder_path(path_pattern or "**")
    finder = _Finder(query := arguments.text("query", query), regex)
    results: list[GrepFile] = []
    room = MAX_MATCHES
    for head in ws.history.all_current():
        if not paths.matches(pattern, head.key):
            continue
        lines = split_lines(lookup.text(ws, head) or "")
        if found := finder.columns(lines):
            matches = [_match(lines, found, n, around) for n in list(found)[: max(room, 0)]]
            results.append(GrepFile(path=head.key, match_count=len(found), matches=matches))
            room -= len(found)
    return GrepResult(query=query, total_files=len(results), results=results, truncated=room < 0)


def as_lines(result: GrepResult) -> list[str]:
    """`path:line:> text` for each match and `path:line:  text` around it, no line twice."""
    lines = (
        f"{file['path']}:{line}"
        for file in result["results"]
        for match in file["matches"]
        for line in match["context"].split("\n")
    )
    return list(dict.fromkeys(lines))


class _Finder:
    """Finds a text or pattern, ignoring case. It uses `regex` because `re` has no timeout."""

    def __init__(self, query: str, is_regex: bool) -> None:
        if not query:
            raise InvalidInputError("The query is empty. Give the text to look for.")
        self._needle = query.casefold()
        self._pattern = None
        self._seconds_left = REGEX_SECONDS
        if is_regex:
            import regex  # imported late, because most commands never need it

            # Compiling expands repeats such as `a{999}` and has no timeout, so bound their product.
            repeats = 1
            for count in regex.findall(r"\{(\d{1,18})", query):
                repeats *= max(int(count), 1)
            if repeats > _MAX_REPEATS:
                raise InvalidInputError("The pattern's repeat counts are too large. Use + instead.")
            try:
                self._pattern = regex.compile(query, regex.IGNORECASE)
            except (regex.error, ValueError, RecursionError) as error:
                raise InvalidInputError(
                    f"The pattern is not a regular expression: {error}. Correct it, or leave out "
                    "regex to look for the text as it is."
                ) from None

    def columns(self, lines: list[str]) -> dict[int, int]:
        """For each line that matches, map its index to the column of its first match."""
        if self._pattern is None:
            starts = (line.casefold().find(self._needle) for line in lines)
            return {n: start for n, start in enumerate(starts) if start >= 0}
        deadline = time.monotonic() + self._seconds_left
        found = {}
        try:
            for n, line in enumerate(lines):
                if match := self._pattern.search(line, timeout=max(deadline - time.monotonic(), 0)):
                    found[n] = match.start()
        except (TimeoutError, MemoryError):
            raise InvalidInputError(
                f"The pattern took over {REGEX_SECONDS:g} s. Simplify it, or give a path_pattern."
            ) from None
        self._seconds_left = deadline - time.monotonic()
        return found


def _match(lines: list[str], columns: dict[int, int], index: int, around: int) -> GrepMatch:
    shown = []
    for n in range(max(index - around, 0), min(index + around + 1, len(lines))):
        start = max(columns.get(n, 0) - _LINE_CHARS // 2, 0) if len(lines[n]) > _LINE_CHARS else 0
        end = start + _LINE_CHARS
        before, after = "…" if start > 0 else "", "…" if end < len(lines[n]) else ""
        text = before + lines[n][start:end] + after
        shown.append(f"{n + 1}:{'>' if n in columns else ' '} {text}")
    return GrepMatch(line_number=index + 1, context="\n".join(shown))
