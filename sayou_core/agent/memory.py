"""Conversations become session notes, by the plugin's own code: masked, and with no model.

This is the one place where the agent needs more of the store than the public library has.
"""

from __future__ import annotations

import os

from sayou_core.agent.chat import Chat
from sayou_core.capture import messages
from sayou_core.capture.events import Edit, Event
from sayou_core.capture.journal import Journal, workspace_settings
from sayou_core.capture.locator import Locator
from sayou_core.errors import StoreError
from sayou_core.sessions.notes import pending, summary
from sayou_core.system import projects, settings
from sayou_core.text import dates
from sayou_core.text.redact import scrub
from sayou_core.workspace.core import Workspace

PROJECT = "agent"


def remember(chat: Chat, saved: list[str], answer: str) -> None:
    """Add one whole exchange to the conversation's note."""
    chosen = settings.load(org_id=chat.org_id, user_id=chat.user_id)
    registry = projects.Registry(chosen.home)
    if projects.is_disabled() or registry.is_paused(PROJECT):
        return
    journal = Journal(chosen.home, chat.conversation)
    # Whoever finds this journal after a crash can finish it.
    workspace = workspace_settings(
        chosen.org_id, chosen.workspace, chosen.database_url, chosen.user_id
    )
    try:
        is_new = not journal.about()
        # The root stands in for the session's folder, since a conversation is in no repository.
        journal.describe(
            {"project": PROJECT, "folder": os.sep, "host": "agent", "workspace": workspace}
        )
        journal.append(_events(chat.question, saved, answer, Locator(registry, os.sep, PROJECT)))
        with Workspace(chosen, scans=False) as ws:
            summary.fold(ws, journal, timeout=30)
        if not chat.session_id:
            journal.remove()
        if is_new:  # without the plugin, nothing else clears out old journals
            pending.finish_pending(chosen.home, seconds=1)
    except OSError as error:
        raise StoreError(f"{error}. Check that {chosen.home} has room and is writable.") from error


def _events(question: str, saved: list[str], answer: str, locator: Locator) -> list[Event]:
    now = dates.now()
    return [
        *messages.prompt({"prompt": question}, locator, now),
        *(Edit(now, scrub(path)) for path in saved),
        *messages.reply({"last_assistant_message": answer}, locator, now),
    ]
