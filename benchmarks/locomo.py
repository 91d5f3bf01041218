"""LoCoMo, by Snap Research: long conversations between two people, with their evidence labelled."""

from __future__ import annotations

import re
from typing import Any

FILE = "locomo10.json"


def recall_set(samples: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A store for each conversation, a note for each session, a paragraph for each turn."""
    return list(map(_entry, samples))


def _entry(sample: dict[str, Any]) -> dict[str, Any]:
    conversation, notes, turns = sample["conversation"], {}, {}
    for key, session in conversation.items():
        if number := re.fullmatch(r"session_(\d+)", key):
            path = f"D{number[1]}.md"
            blocks = [f"# Conversation at {conversation[f'{key}_date_time']}"]
            for turn in session:
                text = " ".join(turn["text"].split())
                photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                blocks.append(f"{turn['speaker']}: {text}{photo}")
                turns[turn["dia_id"]] = path, text
            notes[path] = "\n\n".join(blocks) + "\n"
    questions = []
    for asked in sample["qa"]:
        # A label may hold several turns, or name one that does not exist.
        labels = dict.fromkeys(re.findall(r"D\d+:\d+", " ".join(asked.get("evidence", ()))))
        if evidence := [turns[label] for label in labels if label in turns]:
            paths, texts = zip(*evidence, strict=True)
            questions.append(
                {"text": asked["question"], "notes": sorted(set(paths)), "evidence": list(texts)}
            )
    name = str(sample["sample_id"]).removeprefix("conv-")
    return {"name": name, "notes": notes, "questions": questions}
