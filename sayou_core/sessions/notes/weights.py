"""Which of a session's turns are its main work, and which are asides and chores."""

from __future__ import annotations

import math
from collections import Counter

from sayou_core.sessions.notes.digest import Turn, is_undone

# Work counts as this much text, in characters.
_PER_FILE, _PER_STEP = 90, 6
_MAX_FILES, _MAX_STEPS, _MAX_SIZE = 12, 40, 2500
_UNDOING = 400  # undoing earlier work takes few words, but matters
_ONLY_TALK = 0.8  # explanations run long, so a turn that changed nothing counts for less
_FEW_WORDS = 4


def of(turns: list[Turn]) -> dict[int, float]:
    """Each turn's weight, by its number. The heaviest has 1; small talk and undone turns have 0."""
    used_in = Counter(word for turn in turns for word in turn["words"])
    found = {}
    for turn in turns:
        amount = (
            min(turn["size"], _MAX_SIZE)
            + _PER_FILE * min(len(turn["files"]), _MAX_FILES)
            + _PER_STEP * min(turn["steps"], _MAX_STEPS)
            + (_UNDOING if turn["undoes"] else 0)
        )
        is_void = turn["is_small_talk"] or is_undone(turn)
        kind = 1 if turn["files"] or turn["undoes"] else _ONLY_TALK
        # A turn counts for more when many other turns use its words: they are one piece of work.
        sharing = sum(math.log2(used_in[word]) for word in turn["words"])
        on_topic = 1 + sharing / max(len(turn["words"]), _FEW_WORDS)
        found[turn["number"]] = 0 if is_void else math.sqrt(amount) * on_topic * kind
    heaviest = max(found.values(), default=0) or 1
    return {number: weight / heaviest for number, weight in found.items()}
