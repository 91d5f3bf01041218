"""Measures whether search, recall and the prompt hook return the right notes.

docs/benchmarks.md defines the data sets and the figures.
"""

from __future__ import annotations

import json
import shutil
import statistics
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks import figures, locomo, samb
from benchmarks.errors import SetupError
from benchmarks.runner.adapters.ours import Sayou
from benchmarks.store import Store

Entry = dict[str, Any]
QUIET = Path(__file__).with_name("quiet-prompts.txt").read_text("utf-8").splitlines()
_PASTE = "".join(f"\n    at handler{n} (/srv/app/lib/module{n}.js:{n}:7)" for n in range(200))


def load(folder: Path | None, conversations: list[str] | None = None) -> dict[str, list[Entry]]:
    """Reads each set from `folder`, in our JSON format or else as its authors published it.

    SAMB is downloaded if the folder lacks it. LoCoMo is left out in that case.
    """
    if folder and not folder.is_dir():
        raise SetupError(f"{folder} is not a folder. See docs/benchmarks.md for what --data holds.")
    locomo_set = _read(folder, "locomo.json") or _read(folder, locomo.FILE, locomo.recall_set)
    if unknown := set(conversations or ()) - {entry["name"] for entry in locomo_set}:
        raise SetupError(f"There is no LoCoMo conversation {min(unknown)} in --data.")
    if not locomo_set:
        print(f"LoCoMo is left out: it needs {locomo.FILE} in DATA. See docs/benchmarks.md.")
    sets = {
        "locomo": [
            entry for entry in locomo_set if entry["name"] in (conversations or [entry["name"]])
        ],
        "samb": _read(folder, "samb.json")
        or samb.recall_set(samb.load(folder if folder and samb.is_in(folder) else None)),
    }
    return {name: entries for name, entries in sets.items() if entries}


def report(sets: dict[str, list[Entry]], scratch: Path, provider: str) -> None:
    print(f"\n{'Set':10}{'model':8}{'questions':>10}{'hit@1':>8}{'R@5':>8}{'in@1000':>9}")
    for name, entries in sets.items():
        rows = []
        for number, entry in enumerate(entries):
            home = scratch / f"{name}-{number}-{provider}"
            with closing(Sayou(home, embedding_provider=provider)) as memory:
                memory.store([samb.Conversation(*note) for note in entry["notes"].items()])
                for question in entry["questions"]:
                    context = memory.recall(question["text"], figures.BUDGET)
                    rows.append(figures.measure(question, memory.rank(question["text"]), context))
        first, five, quoted = (statistics.fmean(row[n] for row in rows) for n in figures.NAMES)
        print(f"{name:10}{provider or 'none':8}{len(rows):10}{first:8.3f}{five:8.3f}{quoted:9.3f}")


def report_hook(entry: Entry, scratch: Path) -> None:
    """Sends each prompt through the real prompt hook, as the first prompt of a new session."""
    paths = sorted(entry["notes"])
    cases = (
        ("all notes", paths, ""),
        ("3 notes", paths[:: max(len(paths) // 3, 1)][:3], ""),
        ("200-line paste", paths, _PASTE),
    )
    print(f"\n{'Prompt hook':16}{'silent':>8}{'right note':>12}{'of':>5}")
    for label, kept, paste in cases:
        store = Store(scratch / label)
        with closing(Sayou(Path(store.env["SAYOU_HOME"]), embedding_provider="")) as memory:
            memory.store([samb.Conversation(path, entry["notes"][path]) for path in kept])
        asked = [q for q in entry["questions"] if set(q["notes"]) & set(kept)]
        silent = statistics.fmean(not _offered(store, text + paste) for text in QUIET)
        offered = ((q["notes"], _offered(store, q["text"] + paste)) for q in asked)
        right = statistics.fmean(any(f"[{p} " in text for p in notes) for notes, text in offered)
        print(f"{label:16}{silent:8.0%}{right:12.0%}{len(asked):5}")


def _offered(store: Store, prompt: str) -> str:
    text = store.session(SAYOU_BRIEFING_TOKENS="0").prompt(prompt)
    store.insist_on_healthy_hooks()
    # Otherwise this session would become a note, which the next prompt's paste would match.
    shutil.rmtree(Path(store.env["SAYOU_HOME"], "state"))
    return text


def _read(
    folder: Path | None, name: str, convert: Callable[[Any], list[Entry]] = list
) -> list[Entry]:
    for path in sorted(folder.rglob(name)) if folder else ():
        try:
            entries = convert(json.loads(path.read_bytes()))
            if not all(e["name"] and e["notes"] and e["questions"] for e in entries):
                raise ValueError("an entry is empty")
            return entries
        except (ValueError, KeyError, TypeError) as error:
            raise SetupError(f"Cannot read {path}: {error!r}. See docs/benchmarks.md.") from None
    return []
