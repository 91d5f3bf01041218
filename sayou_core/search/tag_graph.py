"""The parts of `ranking/tag_graph.py` that the command line and the console use."""

from sayou_core.search.ranking.tag_graph import CO_OCCURS, RELATIONS, expand
from sayou_core.search.ranking.weights import MIN_TAG_SCORE as MIN_SCORE

__all__ = ["CO_OCCURS", "MIN_SCORE", "RELATIONS", "expand"]
