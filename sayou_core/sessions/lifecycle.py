"""What happens at a session's start, at each prompt and at each turn's end, beyond capture."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sayou_core.capture.journal import Journal
from sayou_core.errors import StoreError
from sayou_core.sessions.inject import context as contexts
from sayou_core.sessions.inject.context import Context
from sayou_core.system import settings
from sayou_core.text import tokens
from sayou_core.workspace.core import Workspace

if TYPE_CHECKING:
    from sayou_core.sessions.inject.triggers import Noticed


_TIMEOUT = 1.0


def carry_on(journal: Journal, forked_after: float | None) -> None:
    """A resumed or forked conversation still has what it was told."""
    if forked_after is not None:
        Context(journal).inherit(settings.load().home, forked_after)
    _finish_pending(2)


def start(journal: Journal, project: str) -> Iterator[str]:
    context = Context(journal)
    # Saved first: if the briefing cannot be made now, the next prompt brings it.
    context.restart(context.own_note()[1])
    with Workspace(settings.load(), timeout=_TIMEOUT, catch_up_time=2) as ws:
        yield from _catch_up_and_brief(ws, context, project, 2)


def prompt(journal: Journal, project: str, text: str) -> Iterator[str]:
    context = Context(journal)
    room = contexts.HOST_LIMIT_TOKENS
    with Workspace(settings.load(), timeout=0.2, catch_up_time=0.1, scans=False) as ws:
        if not context.is_briefed:
            for briefing in _catch_up_and_brief(ws, context, project, 0.5, journal):
                room -= tokens.count(briefing) + 1
                yield briefing
        if text:
            yield contexts.offer(ws, context, project, text, min(ws.settings.prompt_tokens, room))


def tool_used(journal: Journal, project: str, noticed: Noticed) -> str:
    from sayou_core.sessions.inject import reminders

    with Workspace(settings.load(), timeout=0.2, catch_up_time=0.1, scans=False) as ws:
        return reminders.offer(ws, Context(journal), project, noticed)


def turn_ended(journal: Journal) -> None:
    from sayou_core.sessions.notes import summary

    with Workspace(settings.load(), timeout=_TIMEOUT, catch_up_time=1, scans=False) as ws:
        summary.fold(ws, journal)


def maintain() -> None:
    """Nobody waits for this one: the plugin's installer runs it when it has finished."""
    _finish_pending(20)


def _catch_up_and_brief(
    ws: Workspace, context: Context, project: str, seconds: float, skip: Journal | None = None
) -> Iterator[str]:
    try:
        _finish_pending(seconds, skip)
    except StoreError:
        # One session that cannot be summarised is no reason to withhold the others.
        yield contexts.brief(ws, context, project)
        raise
    yield contexts.brief(ws, context, project)


def _finish_pending(seconds: float, skip: Journal | None = None) -> None:
    from sayou_core.sessions.notes import pending

    pending.finish_pending(settings.load().home, seconds, skip)
