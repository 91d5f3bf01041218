"""Keeping saved notes in sight among sessions.

A session repeats its subject in its title, its head and its log, and a year brings dozens on each
subject. By score alone they fill every place ahead of the one note that says what was decided.
"""

from __future__ import annotations

from collections.abc import Callable

from sayou_core.search.catalog import Scope
from sayou_core.search.ranking.rank import NoteHit, Ranking

_SEATS = 2
# Of as much of the query as the best session has: to come before it, and to come right after it.
_BEFORE, _AFTER = 0.9, 0.4
_SUBJECT = 1.4  # two words, one of them telling, will do for the latter however long the query
_NEAR_BEST = 0.6  # of the first saved note's score, for the second to be raised with it


def best(
    ranking: Ranking, scope: Scope, limit: int, near: str | None, by: Callable[[NoteHit], float]
) -> list[NoteHit]:
    """`Ranking.best`, with the saved notes that are on the subject raised in the order of `by`."""
    notes = ranking.best(scope, limit, near)
    if not (captured := [n for n in notes if n.note.is_session or n.note.is_fix]):
        return notes
    rival, chosen = max(captured, key=by), scope.saved()
    saved = ranking.best(chosen.visible_to(near) if near else chosen, _SEATS)
    everything, whole = {note.note.id: note for note in notes}, ranking.substance(rival)
    for place, note in enumerate(saved):
        has = ranking.substance(note)
        is_on_subject = has > 0 and has >= min(_AFTER * whole, _SUBJECT)
        holds = not (note.note.superseded_by or note.note.has_expired)
        if holds and is_on_subject and note.score >= _NEAR_BEST * saved[0].score:
            wanted = by(rival) * ((1.03 if has >= _BEFORE * whole else 0.99) - place / 100)
            everything[note.note.id] = note.scaled(max(wanted / by(note), 1))
    kept = sorted(everything.values(), key=by, reverse=True)[:limit]
    return sorted(kept, key=lambda note: -note.score)
