"""What one context window has been told, and what to add to it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sayou_core.capture.journal import Journal, everyone
from sayou_core.search import excerpts
from sayou_core.search.catalog import Scope
from sayou_core.search.index import Index
from sayou_core.search.ranking import relevance
from sayou_core.search.ranking.rank import Hit, Ranking
from sayou_core.search.schema import slots_of
from sayou_core.sessions import note_format
from sayou_core.sessions.inject import injection_log
from sayou_core.system import claude, disk
from sayou_core.text import dates, fence, paths, tokens, vocabulary
from sayou_core.text.seen import Seen
from sayou_core.text.terms import terms
from sayou_core.workspace.core import Workspace, operation
from sayou_core.workspace.project_dir import ProjectDir

if TYPE_CHECKING:
    from sayou_core.workspace.record_results import ToldItem


# Claude Code replaces more than 10,000 UTF-16 units with a file's path.
HOST_LIMIT_TOKENS = 2450
_MAX_ROWS = 8000  # matches read for one prompt, which bounds its time in a store of any size
_SYNONYM = 0.9  # nobody asked, so only a tag that means the same may stand in for a word
_SESSIONS, _SESSION_PASSAGES = 2, 2
_MAX_MARKS = 20_000
_BY_NAME = "its title, tags or aliases match the prompt"
JUDGING = 0.25  # seconds that a hook may spend reading files, to see whether its notes are stale


class Context:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        saved = disk.read_state(journal.file("context.json"))
        self.is_briefed: bool = saved.get("is_briefed", False)
        # The session's own turns up to this one were compacted away, and may be recalled.
        self.forgotten_turns: int = saved.get("forgotten_turns", 0)
        self.parent_note: str | None = saved.get("parent_note")
        self.seen = Seen(saved.get("seen", ()))
        self.has_own_memory: bool = saved.get("has_own_memory", False)

    def place(self, project: str, root: str | None = None) -> ProjectDir:
        return ProjectDir(
            lambda: (project, root or self.journal.about().get("checkout", "")), JUDGING
        )

    def valid(self) -> Scope:
        """What may be told unasked: not the copies of what the host loads by itself."""
        scope = Scope().valid()
        if not self.has_own_memory:
            return scope
        copies = f"'{paths.project_folder('')}' || n.project || '/{paths.CLAUDE_MEMORY}/'"
        return scope.where(f"n.project IS NULL OR instr(n.path, {copies}) != 1")

    def restart(self, forgotten_turns: int) -> None:
        self.is_briefed, self.forgotten_turns, self.seen = False, forgotten_turns, Seen()
        self.parent_note = None
        self.save()

    def inherit(self, sayou_home: str, idle_seconds: float) -> None:
        """Take over from the session that this one was forked from.

        The host does not name it, but does say how long ago it last replied.
        """
        replied = dates.now() - idle_seconds * 1e6
        gaps = {}
        for other in everyone(sayou_home)[:100]:
            progress = _progress(other)
            if progress and other.about().get("project") == self.journal.about().get("project"):
                gaps[other] = abs(progress["digest"]["updated"] - replied)
        if gaps and gaps[closest := min(gaps, key=gaps.__getitem__)] < 5e6:
            parent = Context(closest)
            self.seen, self.parent_note = parent.seen, parent.own_note()[0]
            self.has_own_memory = parent.has_own_memory
        self.is_briefed = True
        self.save()

    def save(self) -> None:
        saved = {
            "is_briefed": self.is_briefed,
            "forgotten_turns": self.forgotten_turns,
            "parent_note": self.parent_note,
            "has_own_memory": self.has_own_memory,
            "seen": list(self.seen.marks)[:_MAX_MARKS],
        }
        disk.write_state(self.journal.file("context.json"), saved)

    def own_note(self) -> tuple[str | None, int]:
        """The path of this session's note, and how many turns it has."""
        progress = _progress(self.journal)
        return (progress["path"], progress["digest"]["turns"]) if progress else (None, 0)


def _progress(journal: Journal) -> dict[str, Any] | None:
    return disk.read_state(journal.file("summary.json")).get("after")


def brief(ws: Workspace, context: Context, project: str) -> str:
    # jinja2 is too slow to import for every prompt.
    from sayou_core.sessions import import_offer
    from sayou_core.sessions.inject import briefing, triggers
    from sayou_core.workspace import anchors

    journal, budget = context.journal, min(ws.settings.briefing_tokens, HOST_LIMIT_TOKENS)
    place, about = context.place(project), journal.about()
    is_claude = about.get("host") == "claude"
    context.has_own_memory = is_claude and claude.loads_own_memory(about["folder"])
    anchors.anchor_new(ws, context.place(project))
    triggers.follow(journal, ws.index_file.open().cues_path)
    advice = import_offer.offer_import(ws.settings.home, budget) if is_claude else ""
    text = ""
    items: list[ToldItem] = []
    if (room := budget - tokens.count(advice and f"\n\n{advice}")) > 0:
        text, items = briefing.compose(ws, place, context.valid(), room, context.own_note()[0])
    if advice:
        text = f"{text}\n\n{advice}".lstrip()
        items.append(
            injection_log.item(None, "past transcripts can be imported; said once", advice)
        )
    injection_log.record(journal, "briefing", text, items)
    context.is_briefed = True
    # A key note's line starts with its label, which is no part of the sentence.
    context.seen.add(text.replace("] ", "]\n"))
    context.save()
    return text


@operation
def offer(ws: Workspace, context: Context, project: str, prompt: str, budget: int) -> str:
    """The fenced passages that bear on `prompt` and are new to this context, or nothing."""
    query = relevance.focus(prompt)
    topics = relevance.topics(query)
    room = budget - tokens.count(fence.wrap(""))
    if not topics or room <= 0:
        return ""
    own, _ = context.own_note()
    # A fix comes when its error does. Its session's note has the same story.
    scope = context.valid().visible_to(project).where("NOT n.is_fix")
    for in_context in filter(None, (context.parent_note, not context.forgotten_turns and own)):
        scope = scope.where("n.path != ?", in_context)
    with ws.searching() as index:
        hits = relevance.select(
            Ranking(index, query, max_rows=_MAX_ROWS, least_relation=_SYNONYM), scope, topics
        )
        hits = [hit for hit in hits if hit.note.path != own or _is_forgotten(hit, context)]
        hits = [hit for hit in hits if not _is_routine(hit)]
        hits = _few_sessions(hits)
        hits = list({each.id: each for hit in hits for each in _answered(index, hit)}.values())
    # Choose first and drop what is known after, or each repeat of a topic would dig up worse.
    remark = context.place(project).remark
    chosen = excerpts.choose(list(map(_quotable, hits)), room, remark)
    fresh = [news for hit in chosen if (news := _news(hit, context.seen))]
    while fresh and tokens.count(text := fence.wrap(excerpts.render(fresh, remark))) > budget:
        fresh.pop()
    if not fresh:
        return ""
    context.save()
    injection_log.record(context.journal, "prompt", text, _items(fresh, query, remark))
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
    """After a year any subject has more sessions than fit, and they mostly say the same."""
    taken: dict[int, int] = {}
    kept = []
    for hit in hits:
        if hit.note.is_session:
            count = taken.get(hit.note.id, 0)
            if count == _SESSION_PASSAGES or (not count and len(taken) == _SESSIONS):
                continue
            taken[hit.note.id] = count + 1
        kept.append(hit)
    return kept


def _quotable(hit: Hit) -> Hit:
    text = note_format.without_layout(hit.text) if hit.note.is_session else hit.text
    return hit._replace(text=fence.defuse(text))


def _is_routine(hit: Hit) -> bool:
    """That `npm install` once went well is no news to someone who asks for it again."""
    if not hit.note.is_session or len(hit.roots) > 2:
        return False
    matched = {root for root in hit.roots if vocabulary.is_telling(root)}
    return bool(matched & _roots(hit.text)) and not matched & _roots(
        note_format.without_routine(hit.text)
    )


def _roots(text: str) -> set[str]:
    return {vocabulary.root(term) for term in terms(text) if vocabulary.is_telling(term)}


def _answered(index: Index, hit: Hit) -> list[Hit]:
    """A past question is worth telling only with the reply that it got."""
    if (
        not hit.note.is_session
        or note_format.ASKED not in hit.text
        or note_format.REPLY in hit.text
    ):
        return [hit]
    reply = index.db.execute(
        "SELECT * FROM passages WHERE id BETWEEN ? AND ? AND heading = ? AND instr(text, ?)"
        " ORDER BY position",
        (*slots_of(hit.note.id), hit.heading, note_format.REPLY),
    ).fetchone()
    return (
        [hit, Hit._make((hit.note, *reply, hit.score, frozenset(), hit.factors))]
        if reply
        else [hit]
    )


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
