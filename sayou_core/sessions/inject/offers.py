"""What a prompt brings up: the passages that are relevant to it and new to the agent."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sayou_core.search import catalog, excerpts
from sayou_core.search.index import Index
from sayou_core.search.ranking import relevance, weights
from sayou_core.search.ranking.rank import Hit, Ranking
from sayou_core.sessions import note_format
from sayou_core.sessions.inject import injection_log
from sayou_core.sessions.inject.context import Context
from sayou_core.text import fence, tokens, vocabulary
from sayou_core.text.seen import Seen
from sayou_core.text.terms import terms
from sayou_core.workspace.core import Workspace, operation

if TYPE_CHECKING:
    from sayou_core.workspace.record_results import ToldItem

_BY_NAME = "its title, tags or aliases match the prompt"


@operation
def for_prompt(ws: Workspace, context: Context, prompt: str, budget: int) -> str:
    """The fenced passages that are relevant to `prompt` and are new to this context, or nothing."""
    query = relevance.focus(prompt)
    topics = relevance.topics(query)
    room = budget - tokens.count(fence.wrap(""))
    if not topics or room <= 0:
        return ""
    own = context.own_note().path
    # A fix is offered when its error occurs. For a prompt, its session's note says the same.
    scope = context.visible().where("NOT n.is_fix")
    for in_context in filter(None, (context.parent_note, not context.forgotten_turns and own)):
        scope = scope.where("n.path != ?", in_context)
    with ws.searching() as index:
        hits = relevance.select(
            Ranking(
                index,
                query,
                max_rows=weights.PROMPT_MAX_ROWS,
                least_relation=weights.OFFERED_MIN_RELATION,
            ),
            scope,
            topics,
        )
        hits = [hit for hit in hits if hit.note.path != own or _is_forgotten(hit, context)]
        hits = [hit for hit in hits if not _is_routine(hit)]
        hits = _few_sessions(hits)
        hits = list({each.id: each for hit in hits for each in _with_reply(index, hit)}.values())
    # What the agent has seen is dropped only after choosing. Otherwise each new prompt on the
    # same topic would bring the next best passages, and those get ever worse.
    remark = context.project_dir().remark
    chosen = excerpts.choose(list(map(_quotable, hits)), room, remark)
    fresh = [news for hit in chosen if (news := _news(hit, context.seen))]
    while fresh and tokens.count(text := fence.wrap(excerpts.render(fresh, remark))) > budget:
        fresh.pop()
    if not fresh:
        return ""
    context.save()
    injection_log.append(context.journal, "prompt", text, _items(fresh, query, remark))
    return text


def _items(hits: list[Hit], query: str, remark: excerpts.Remark) -> list[ToldItem]:
    items = []
    for path in dict.fromkeys(hit.note.path for hit in hits):
        its = [hit for hit in hits if hit.note.path == path]
        roots = frozenset().union(*(hit.roots for hit in its))
        words = [t for t in dict.fromkeys(terms(query)) if vocabulary.root(t) in roots][:8]
        reason = f"matches {', '.join(words)} in the prompt" if words else _BY_NAME
        label, _, text = excerpts.render(its, remark).partition("\n")
        items.append(injection_log.item(path, reason, text, label))
    return items


def _few_sessions(hits: list[Hit]) -> list[Hit]:
    """Keep a few passages of a few sessions, since sessions on one subject mostly repeat."""
    taken: dict[int, int] = {}
    kept = []
    for hit in hits:
        if hit.note.is_session:
            count = taken.get(hit.note.id, 0)
            if count == weights.OFFERED_SESSION_PASSAGES or (
                not count and len(taken) == weights.OFFERED_SESSIONS
            ):
                continue
            taken[hit.note.id] = count + 1
        kept.append(hit)
    return kept


def _quotable(hit: Hit) -> Hit:
    text = note_format.without_layout(hit.text) if hit.note.is_session else hit.text
    return hit._replace(text=fence.defuse(text))


def _is_routine(hit: Hit) -> bool:
    """Whether the hit matches only a heading, a label or a command that simply worked."""
    if not hit.note.is_session or len(hit.roots) > 2:
        return False
    matched = {root for root in hit.roots if vocabulary.is_telling(root)}
    return bool(matched & _roots(hit.text)) and not matched & _roots(
        note_format.without_routine(hit.text)
    )


def _roots(text: str) -> set[str]:
    return {vocabulary.root(term) for term in terms(text) if vocabulary.is_telling(term)}


def _with_reply(index: Index, hit: Hit) -> list[Hit]:
    """The hit, followed by the passage with its reply if the hit is a past question."""
    is_question = note_format.ASKED in hit.text and note_format.REPLY not in hit.text
    for passage in (
        catalog.passages(index, hit.note.id) if hit.note.is_session and is_question else ()
    ):
        if passage.heading == hit.heading and note_format.REPLY in passage.text:
            return [hit, hit._replace(**passage._asdict(), roots=frozenset())]
    return [hit]


def _is_forgotten(hit: Hit, context: Context) -> bool:
    return 0 < note_format.turn_number(hit.heading) <= context.forgotten_turns


def _news(hit: Hit, seen: Seen) -> Hit | None:
    """The part of `hit` that is new, if that still has to do with the prompt."""
    if seen.has_whole(hit.text):
        return None
    text = seen.remove_from(hit.text)
    if text != hit.text:
        roots = _roots(note_format.without_routine(text))
        if not (roots & hit.roots if hit.roots else roots):
            return None
    seen.add(hit.text)
    return hit._replace(text=text)
