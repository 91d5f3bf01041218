"""Whether the right lines come back. docs/benchmarks.md defines the sets and the figures."""

from __future__ import annotations

import asyncio
import json
import os
import re
import statistics
import sys
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.store import Store
from sayou import Workspace

Entry = dict[str, Any]
QUIET = Path(__file__).with_name("quiet-prompts.txt").read_text("utf-8").splitlines()
_PASTE = "".join(f"\n    at handler{n} (/srv/app/lib/module{n}.js:{n}:7)" for n in range(200))


def load(folder: Path, name: str) -> list[Entry]:
    if not (found := sorted(folder.rglob(f"{name}.json"))):
        sys.exit(f"There is no {name}.json under {folder}. See docs/benchmarks.md.")
    return list(json.loads(found[0].read_bytes()))


def report(folder: Path, scratch: Path, provider: str) -> None:
    print(f"\n{'Set':10}{'model':8}{'questions':>10}{'hit@1':>8}{'R@5':>8}{'in@1000':>9}")
    for name in ("locomo", "samb"):
        rows = []
        for number, entry in enumerate(load(folder, name)):
            home = str(scratch / f"{name}-{number}-{provider}")
            with patch.dict(os.environ, SAYOU_HOME=home, SAYOU_EMBEDDING_PROVIDER=provider):
                rows += asyncio.run(_ask(entry, bool(provider)))
        first, five, quoted = map(statistics.fmean, zip(*rows, strict=True))
        print(f"{name:10}{provider or 'none':8}{len(rows):10}{first:8.3f}{five:8.3f}{quoted:9.3f}")


def report_hook(folder: Path, scratch: Path) -> None:
    """Through the real prompt hook, each prompt in a context of its own."""
    (entry,) = load(folder, "samb")
    paths = sorted(entry["notes"])
    cases = (
        ("all notes", paths, ""),
        ("3 notes", paths[:: len(paths) // 3][:3], ""),
        ("200-line paste", paths, _PASTE),
    )
    print(f"\n{'Prompt hook':16}{'silent':>8}{'right note':>12}{'of':>5}")
    for label, kept, paste in cases:
        store = Store(scratch / label)
        with patch.dict(os.environ, SAYOU_HOME=store.env["SAYOU_HOME"]):
            asyncio.run(_ask({"notes": {p: entry["notes"][p] for p in kept}, "questions": []}))
        asked = [q for q in entry["questions"] if set(q["notes"]) & set(kept)]
        told = [
            store.session(SAYOU_BRIEFING_TOKENS="0").prompt(text + paste)
            for text in QUIET + [q["text"] for q in asked]
        ]
        silent = statistics.fmean(not text for text in told[: len(QUIET)])
        answers = zip(asked, told[len(QUIET) :], strict=True)
        right = statistics.fmean(any(f"[{p} " in text for p in q["notes"]) for q, text in answers)
        print(f"{label:16}{silent:8.0%}{right:12.0%}{len(asked):5}")
        store.insist_on_healthy_hooks()


async def _ask(entry: Entry, embeds: bool = False) -> list[tuple[float, float, float]]:
    rows = []
    async with Workspace() as ws:
        for path, text in entry["notes"].items():
            await ws.write(path, text)
        if embeds and (error := (await ws.reindex_embeddings()).get("error")):
            sys.exit(error)
        for question in entry["questions"]:
            found = [hit["path"] for hit in (await ws.search(query=question["text"]))["results"]]
            context = (await ws.recall(question["text"], token_budget=1000))["context"][:4000]
            right = set(question["notes"])
            share = len(right.intersection(found[:5])) / len(right)
            rows.append((float(not right.isdisjoint(found[:1])), share, _quoted(question, context)))
    return rows


def _quoted(question: Entry, context: str) -> float:
    if sentences := question.get("evidence"):
        return statistics.fmean(s in " ".join(context.split()) for s in sentences)
    words = set(re.findall(r"[a-z0-9]+", context.lower()))
    return statistics.fmean(term in words for term in question["terms"])
