"""Conversations become session notes, by the plugin's own code: masked, and with no model.

This is the one place where the agent needs more of the store than the public library has.
"""

from __future__ import annotations

import os
import shutil
from typing import Any

from sayou_core.agent.chat import Chat
from sayou_core.capture import payloads
from sayou_core.capture.journal import Journal
from sayou_core.errors import StoreError
from sayou_core.sessions.notes import pending, summary
from sayou_core.system import projects, settings
from sayou_core.text.redact import scrub
from sayou_core.workspace.core import Workspace

PROJECT = "agent"


def remember(chat: Chat, saved: list[str], answer: str) -> None:
    """Add one whole exchange to the conversation's note."""
    chosen = settings.load(org_id=chat.org_id, user_id=chat.user_id)
    if projects.is_disabled() or projects.Registry(chosen.home).is_paused(PROJECT):
        return
    journal = Journal(chosen.home, chat.conversation)
    # Whoever finds this journal after a crash can finish it.
    place = ("org_id", "user_id", "workspace", "database_url")
    about = {"project": PROJECT, "folder": os.sep, "host": "agent"}
    try:
        is_new = not journal.about()
        journal.describe(about | {"workspace": {name: getattr(chosen, name) for name in place}})
        journal.append(_events(chat.question, saved, answer))
        with Workspace(chosen, scans=False) as ws:
            summary.fold(ws, journal, timeout=30)
        if not chat.session_id:
            shutil.rmtree(journal.folder)
        if is_new:  # without the plugin, nothing else clears out old journals
            pending.finish_pending(chosen.home, seconds=1)
    except OSError as error:
        raise StoreError(f"{error}. Check that {chosen.home} has room and is writable.") from error


def _events(question: str, saved: list[str], answer: str) -> list[dict[str, Any]]:
    """The root stands for the session's folder: a conversation is in no repository."""
    asked = {"hook_event_name": "UserPromptSubmit", "prompt": question}
    stopped = {"hook_event_name": "Stop", "last_assistant_message": answer}
    files = [{"kind": "file", "path": scrub(path)} for path in saved]
    return [*payloads.events(asked, os.sep), *files, *payloads.events(stopped, os.sep)]
