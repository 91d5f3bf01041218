"""The ranking signals: everything that raises or lowers the score of a note or a passage.

A new signal joins the function for the thing that it looks at:

- what a note is, whatever the query (its age, its importance): `note_factors`
- how a note as a whole fits the query: `note_score`
- the text of one passage: `passage_score`
- the passages around a passage: `with_neighbours`

`rank.py` reads the index and calls them. Their numbers are in `weights.py`.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from sayou_core.search.catalog import IndexedPassage
from sayou_core.search.ranking import weights
from sayou_core.text.fields import DEFAULT_IMPORTANCE


class Factors(NamedTuple):
    """The multipliers that turn how well a note matches into its score. `--explain` shows them."""

    recency: float = 1.0
    importance: float = 1.0
    project: float = 1.0
    # This is the product of all other adjustments: down for a session, a superseded note or a
    # match through a related tag, and up for a saved note that is raised above sessions.
    adjustment: float = 1.0

    def adjusted(self, by: float) -> "Factors":
        return self._replace(adjustment=self.adjustment * by)


@lru_cache(maxsize=4096)
def note_factors(
    age_days: int, importance: float, is_session: bool, is_other_project: bool
) -> Factors:
    freshness = 0.5 ** (age_days / weights.AGE_HALF_LIFE_DAYS)
    return Factors(
        recency=weights.OLDEST + (1 - weights.OLDEST) * freshness,
        importance=1 + (importance - DEFAULT_IMPORTANCE) * weights.IMPORTANCE_STEP,
        project=weights.OTHER_PROJECT if is_other_project else 1.0,
        adjustment=weights.SESSION if is_session else 1.0,
    )


def note_score(bm25: float, meaning: float, date_closeness: float) -> float:
    """How well a note fits the query as a whole. Each argument is from 0 to 1."""
    score = weights.NOTE_SCALE * bm25 + weights.NOTE_MEANING * meaning
    return score * (1 + weights.DATE_BONUS * date_closeness)


def passage_score(text: str, term_score: float, word_pairs: Iterable[tuple[str, str]]) -> float:
    """How well a passage fits the query by its own words.

    `term_score`, from 0 to 1, is the weight of the query's terms that it has. `word_pairs` are the
    pairs of adjacent query words of which it has both.
    """
    penalty = weights.PASSAGE_LENGTH_PENALTY
    length = 1 - penalty + penalty * len(text) / weights.USUAL_PASSAGE_CHARS
    score = term_score * (1 + weights.BM25_K1) / (1 + weights.BM25_K1 * length)
    phrases = sum(_are_close(text.lower(), first, second) for first, second in word_pairs)
    return score * (1 + weights.PHRASE_BONUS * phrases)


def with_neighbours(
    passages: list[IndexedPassage], scores: list[float], *, favour_answers: bool
) -> list[float]:
    """Each passage's score, plus a share of the scores of the passages before and after it."""
    totals = []
    inherited = previous_score = 0.0
    for n, (score, next_score) in enumerate(zip(scores, [*scores[1:], 0.0], strict=False)):
        inherited = previous_score + weights.HANDED_ON * inherited
        if inherited:
            inherited *= _share_inherited(passages[n - 1], passages[n], favour_answers)
        totals.append(score + inherited + weights.BEFORE_MATCH * next_score)
        previous_score = score
    return totals


def _share_inherited(before: IndexedPassage, after: IndexedPassage, favour_answers: bool) -> float:
    # "Here is the schema:" is about the code after it, and a long list that was cut into several
    # passages is about what its first passage says.
    if before.text.endswith(":") or after.line_start <= before.line_end + 1:
        return weights.AFTER_LEAD_IN
    if favour_answers and "?" in before.text[-weights.QUESTION_CHARS :]:
        return weights.AFTER_QUESTION
    return weights.AFTER_MATCH


def _are_close(text: str, first: str, second: str) -> bool:
    start, reach = -1, weights.PHRASE_MAX_GAP + len(second)
    while (start := text.find(first, start + 1)) >= 0:
        if second in text[max(start - reach, 0) : start + len(first) + reach]:
            return True
    return False
