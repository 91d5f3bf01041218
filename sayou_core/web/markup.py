"""Rendering a note's Markdown as safe HTML.

HTML in a note is shown as text, images are loaded only from the workspace, and nh3 sanitises the
renderer's output as a second line of defence.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from urllib.parse import unquote

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from sayou_core.text import frontmatter, paths
from sayou_core.text.decode import split_lines

_IMAGE_EXTENSIONS = ("png", "jpg", "jpeg", "gif", "webp", "svg")
_WIKILINK = re.compile(r"(!?)\[\[([^\[\]\n]{1,1024})\]\]")
_EXTERNAL = re.compile(r"(?i)[a-z][a-z0-9+.-]*:|//")
_TAGS = "a blockquote br code em h1 h2 h3 h4 h5 h6 hr img li ol p pre s span strong ul"
_CLEANER = nh3.Cleaner(
    tags={*_TAGS.split(), "table", "thead", "tbody", "tr", "th", "td"},
    attributes={
        "*": {"class", "id", "data-line", "title"},
        "a": {"href"},
        "img": {"src", "alt"},
        "ol": {"start"},
    },
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer",
)


def _wikilink(state: StateInline, silent: bool) -> bool:
    if not (found := _WIKILINK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        target, _, label = found[2].partition("|")
        token = state.push("wikilink", "", 0)
        token.content, token.markup = label.strip() or target, found[1]
        token.meta = {"target": target}
    state.pos = found.end()
    return True


_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_PARSER.inline.ruler.before("link", "wikilink", _wikilink)


class Document:
    """A parsed note. Rendering is a separate step, so its links can be looked up together."""

    def __init__(self, text: str, title: str) -> None:
        lines = split_lines(text)
        self._first_line = frontmatter.parse(lines).body_start + 1
        self._tokens = _PARSER.parse("\n".join(lines[self._first_line - 1 :]))
        # The page shows the title itself, so drop a first heading that repeats it.
        if self._tokens and self._tokens[0].tag == "h1" and self._tokens[1].content == title:
            del self._tokens[:3]

    def targets(self) -> set[str]:
        found = (_target(child) for token in self._tokens for child in token.children or ())
        return {name for name, _heading in filter(None, found) if name}

    def html(self, known: Mapping[str, tuple[str, bool]], url: Callable[..., str]) -> Markup:
        """Render the note. `known` maps each of `targets()` to its path and whether it exists."""
        for position, token in enumerate(self._tokens):
            if token.map and token.nesting >= 0 and token.type != "inline":
                token.attrs["data-line"] = token.map[0] + self._first_line
            if token.type == "heading_open":
                token.attrs["id"] = _anchor(self._tokens[position + 1].content)
            elif token.type == "list_item_open":
                _mark_task(token, self._tokens[position + 1 : position + 3])
            elif token.type == "fence":
                # The language would become a CSS class, letting a note borrow the console's styles.
                token.info = ""
            elif style := token.attrs.pop("style", None):
                token.attrs["class"] = str(style).replace("text-align:", "to-")
            if token.children:
                token.children = [new for old in token.children for new in _linked(old, known, url)]
        return Markup(_CLEANER.clean(_PARSER.renderer.render(self._tokens, _PARSER.options, {})))


def _is_image(path: str) -> bool:
    return paths.filename(path).rpartition(".")[2].lower() in _IMAGE_EXTENSIONS


def _target(token: Token) -> tuple[str, str] | None:
    """The file and the heading that a link within the workspace names."""
    if token.type == "wikilink":
        name, _, heading = token.meta["target"].partition("#")
        return name.strip(), heading
    address = str(token.attrs.get("href", token.attrs.get("src", "")))
    if token.type not in ("link_open", "image") or _EXTERNAL.match(address):
        return None
    name, _, heading = address.partition("#")
    return unquote(name), unquote(heading)


def _linked(
    token: Token, known: Mapping[str, tuple[str, bool]], url: Callable[..., str]
) -> Iterator[Token]:
    attributes: dict[str, str | int | float]
    if target := _target(token):
        name, heading = target
        path, exists = known[name] if name else ("", True)
        if (token.type == "image" or token.markup == "!") and exists and _is_image(path):
            label = [Token("text", "", 0, content=token.content)]
            yield Token("image", "img", 0, {"src": url("raw", path=path)}, children=label)
            return
        page = url("note" if exists else "edit", path=path) if name else ""
        attributes = {"href": f"{page}#{_anchor(heading)}" if heading else page}
        if not exists:
            attributes |= {"class": "missing", "title": "No such note yet"}
    elif token.type == "image":
        # Link to an external image instead of loading it, which would tell its server that the note
        # was read.
        attributes = {"href": token.attrs["src"], "title": "A picture elsewhere, not loaded"}
    else:
        yield token
        return
    yield Token("link_open", "a", 1, attributes)
    if token.type != "link_open":
        yield Token("text", "", 0, content=token.content or "picture")
        yield Token("link_close", "a", -1)


def _anchor(heading: str) -> str:
    """A heading's HTML id, prefixed so that it cannot collide with the page's own ids."""
    return "h-" + re.sub(r"\W+", "-", heading.casefold()).strip("-")


def _mark_task(item: Token, following: list[Token]) -> None:
    children = following[-1].children if following else None
    first = children[0] if children else None
    if first and first.type == "text" and (box := re.match(r"\[([ xX])\] ", first.content)):
        item.attrs["class"] = "task" if box[1] == " " else "task done"
        first.content = first.content[box.end() :]
