"""Splitting prose into sentences and shortening it by whole sentences, in any script."""

from __future__ import annotations

import re
from collections.abc import Iterable

from sayou_core.text.tokens import clip

ENDINGS = ".!?…。！？؟।"
QUESTION_MARKS = ("?", "？", "؟")
# Inline code is matched first, so that a full stop inside it ends nothing.
_BOUNDARY = (
    r"`[^`]*`|(?P<end>(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\.\.)[.!?…؟।][\"”)*]{0,2}\s+"
    r"|[。！？][」）*]*\s*)"
)
_LEAST_CONCLUSION = 60
_FIRST_WIDE_CHARACTER = "\u2e80"


def split(text: str) -> list[str]:
    found, start = [], 0
    for boundary in re.finditer(_BOUNDARY, text):
        sentence = text[start : boundary.end()].strip()
        if boundary["end"] and not re.search(r"(?:^|: )\d+\.$", sentence):  # a list's number
            found.append(sentence)
            start = boundary.end()
    return [sentence for sentence in (*found, text[start:].strip()) if sentence]


def size(text: str) -> int:
    """The length of `text`, in which a CJK character counts twice as it says about that much."""
    if text.isascii():
        return len(text)
    return len(text) + sum(character >= _FIRST_WIDE_CHARACTER for character in text)


def ended(text: str) -> str:
    """`text` with a full stop, unless it has an ending."""
    text = text.rstrip(" :：,;、")
    return text if not text or text.rstrip('"”)」）')[-1:] in ENDINGS else f"{text}."


def join(sentences: Iterable[str]) -> str:
    return " ".join(sentences)


def cut(text: str, limit: int) -> str:
    """At most `limit` in `size`, even if that ends in the middle of a sentence."""
    if size(text) <= limit:
        return text
    short = clip(text, limit * len(text) // size(text))
    return f"{short}`" if short.count("`") % 2 else short


def shorten(text: str, limit: int) -> str:
    """The opening sentences and, if there is room, the last, which is often the conclusion."""
    if size(text) <= limit:
        return text
    first, *rest = [sentence for sentence in split(text) if sentence != "…"] or [text]
    kept, room = [cut(first, limit)], limit - size(first)
    is_conclusion = len(rest) > 3 and _LEAST_CONCLUSION < size(rest[-1]) < room / 2
    closing = [rest.pop()] if is_conclusion and rest[-1][0] not in "(`" else []
    room -= size(join(closing))
    for sentence in rest:
        if size(sentence) >= room:
            if room > limit * 2 / 3:  # the opening alone says next to nothing
                kept.append(cut(sentence, room))
            elif not kept[-1].endswith("…"):
                kept.append("…")
            break
        kept.append(sentence)
        room -= size(sentence) + 1
    return join([*kept, *closing])
