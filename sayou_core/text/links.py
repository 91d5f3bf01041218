"""The links that a note makes: wikilinks, Markdown links and frontmatter fields."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from sayou_core.text import markdown
from sayou_core.text.frontmatter import Frontmatter
from sayou_core.text.tokens import one_line

REFERENCE = "reference"
TYPES = (REFERENCE, "parent", "depends_on", "related", "supersedes")
_FIELDS = {"references": REFERENCE} | {name: name for name in TYPES[1:]}
_LINK = (
    r"\[\[(?P<wiki>[^\[\]]{1,1024})\]\]"
    r"|\[[^\[\]]{0,1024}\]\((?:<(?P<angled>[^<>]{1,1024})>|(?P<url>(?:[^\s()]|\(\w*\)){1,1024}))"
)


class Mention(NamedTuple):
    target: str  # as written, but without any `#heading` or `|label`
    type: str
    context: str


def mentions(lines: list[str], header: Frontmatter) -> list[Mention]:
    """The note's links, with one mention for each target and type."""
    every = [*_in_header(header), *_in_body(lines, header)]
    found = {(mention.target, mention.type): mention for mention in reversed(every)}
    return [mention for mention in reversed(found.values()) if mention.target]


def name_key(path: str) -> str:
    """The key that wikilinks match a file by: its name, case-folded and without `.md`."""
    return path_key(path).rpartition("/")[2]


def path_key(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold().removesuffix(".md")


def _in_header(header: Frontmatter) -> Iterator[Mention]:
    for key in map(str.lower, header.fields):
        for item in header.items(key):
            is_wikilink = item.startswith("[[") and item.endswith("]]")
            if (key in _FIELDS or is_wikilink) and not _is_external(item):
                target = _bare(item[2:-2] if is_wikilink else item)
                yield Mention(target, _FIELDS.get(key, REFERENCE), f"frontmatter.{key}")


def _in_body(lines: list[str], header: Frontmatter) -> Iterator[Mention]:
    if not any("[[" in line or "](" in line for line in lines):
        return

    from urllib.parse import unquote  # imported late, because hooks load this module

    for line in markdown.scan(lines, header.body_start):
        if line.is_code or "[" not in (text := line.text):
            continue
        if "`" in text:
            text = re.sub(r"(?<!`)(`{1,3})(?!`).{1,2000}?\1", "", text)
        for found in re.finditer(_LINK, text):
            url = found["angled"] or found["url"]
            if not (url and _is_external(url)):
                target = unquote(url.partition("#")[0]) if url else _bare(found["wiki"])
                context = one_line(text[max(found.start() - 60, 0) : found.end() + 60], 200)
                yield Mention(target, REFERENCE, context)


def _bare(wikilink: str) -> str:
    # Inside a Markdown table, the `|` before a label is written as `\|`.
    return re.split(r"\\?\||#", wikilink, maxsplit=1)[0].strip()


def _is_external(target: str) -> bool:
    return re.match(r"(?i)(?:[a-z][a-z0-9+.-]*:\S|//)", target) is not None
