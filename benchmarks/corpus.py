"""Notes to fill a store with: real prose, from a folder or else Python's own documentation."""

from __future__ import annotations

import random
from collections.abc import Iterator
from pathlib import Path
from pydoc_data.topics import topics

NOTE_BYTES = 1000


def paragraphs(folder: Path | None) -> list[str]:
    texts = [p.read_text("utf-8") for p in sorted(folder.rglob("*.md"))] if folder else []
    pieces = (" ".join(p.split()) for text in texts or topics.values() for p in text.split("\n\n"))
    return sorted({piece for piece in pieces if 100 < len(piece) < 600 and piece[0].isalpha()})


def notes(source: list[str], count: int) -> Iterator[tuple[str, str]]:
    """Shared notes of about 1 KB, so that every one of them is in each prompt's scope."""
    chance = random.Random(1)
    for number in range(count):
        title = " ".join(chance.choice(source).split()[:5])
        text = f"---\ntype: note\ntags: [topic{number % 50}]\n---\n# {title}\n"
        while len(text) < NOTE_BYTES - 120:
            text += f"\n{chance.choice(source)}\n"
        yield f"notes/{number // 500}/{number}.md", text


def write_folder(folder: Path, source: list[str], count: int) -> None:
    for path, text in notes(source, count):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")


def queries(source: list[str], count: int) -> list[str]:
    """Five words, as in the notes' titles."""
    return [" ".join(text.split()[:5]) for text in random.Random(3).choices(source, k=count)]


def prompts(source: list[str], count: int) -> list[str]:
    """Twelve words of the same prose: the slow case, where every word has many matches."""
    return [" ".join(text.split()[:12]) for text in random.Random(2).choices(source, k=count)]
