"""Conversations are kept as the plugin's sessions are."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from sayou_core.agent import memory
from sayou_core.sessions.notes import pending
from sayou_core.system import projects
from tests.agent.vendors import calls, says
from tests.support.machine import files_holding

SESSIONS = "projects/agent/sessions/*"


def test_a_conversation_is_one_note_and_the_next_one_recalls_it(agent, vendors, notes):
    note = {"path": "kestrel", "title": "Kestrel", "content": "A plan.", "sources": []}
    vendors.script = [calls(("workspace_write", note)), says("Kestrel moves to Postgres in May.")]
    agent.ask("Plan the Kestrel migration", session_id="a/../b")
    agent.ask("Its ticket is 48213, in Jira", session_id="a/../b")
    (text,) = notes(SESSIONS).values()
    for part in ("type: session", "# Plan the Kestrel", "artifacts/kestrel.md", "## Turn 2"):
        assert part in text
    # Writing the summary made no further call to the model.
    assert len(vendors.prompts) == 3
    agent.ask("Which ticket has the Kestrel migration?", session_id="other")
    assert "48213" in vendors.prompts[-1]["messages"][0]["content"]


def test_secrets_and_private_text_are_not_kept(agent, vendors, home, notes):
    vendors.script = [says("Postgres is reached with DB_PASS=fake-pw-2 now.")]
    agent.ask("Connect Postgres with DB_PASS=fake-pw-1 <private>canary7</private>", session_id="s")
    assert notes(SESSIONS)
    assert files_holding(home, "fake-pw") + files_holding(home, "canary7") == []


def test_each_org_has_a_workspace_of_its_own(agent, vendors, home, notes):
    agent.ask("The Kestrel migration has ticket 48213", org_id="acme", session_id="s")
    assert notes() == {}
    assert list(home.glob(f"workspaces/acme/default/files/{SESSIONS}"))
    agent.ask("Which ticket has the Kestrel migration?", session_id="s")
    assert "48213" not in str(vendors.prompts[-1])


def test_an_org_cannot_lead_out_of_the_home(agent, home):
    for org in ("..", "../../out", "/"):
        assert agent.ask(org_id=org).of("complete")
    assert len(list(home.glob("workspaces/*/default/history.db"))) == 3


def test_a_request_without_a_session_leaves_a_note_and_no_state(agent, home, notes):
    agent.ask()
    agent.ask()
    assert len(notes(SESSIONS)) == 2
    assert list(home.glob("state/sessions/*")) == []


def test_old_journals_are_cleared_out(agent, home, notes, monkeypatch):
    monkeypatch.setattr(pending, "KEEP_SESSIONS", 2)
    for name in "abcd":
        agent.ask(session_id=name)
    assert (len(list(home.glob("state/sessions/*"))), len(notes(SESSIONS))) == (2, 4)


def test_simultaneous_turns_all_land(agent, notes):
    def ask(n):
        return agent.ask(f"Check the Redis shard{n}", session_id="s")

    with ThreadPoolExecutor(6) as pool:
        assert [len(stream.of("status")) for stream in pool.map(ask, range(6))] == [1] * 6
    (text,) = notes(SESSIONS).values()
    assert [text.count(f"**Asked:** Check the Redis shard{n}") for n in range(6)] == [1] * 6


@pytest.mark.parametrize("how", ["setting", "variable", "pause"])
def test_remembering_can_be_switched_off(start, home, monkeypatch, how):
    if how == "variable":
        monkeypatch.setenv("SAYOU_DISABLE", "1")
    if how == "pause":
        projects.Registry(str(home)).set_paused(projects.EVERYWHERE, True)
    assert start(observer_enabled=how != "setting").ask(session_id="s").of("complete")
    assert files_holding(home, "Kafka") == []


def test_an_answer_that_cannot_be_remembered_is_still_given(agent, home):
    (home / "state").mkdir(parents=True)
    (home / "state" / "sessions").write_text("in the way")
    *_, warning, end = agent.ask()
    assert "Summarising failed" in warning["message"]
    assert end == {"type": "complete", "content": "Done."}


def test_the_databases_password_is_not_kept(home, monkeypatch):
    monkeypatch.setenv("SAYOU_DATABASE_URL", "postgresql://app:fake-pw-1@127.0.0.1:1/notes")
    chat = SimpleNamespace(
        org_id="acme", user_id="u", conversation="c", session_id="c", question="Plan the migration"
    )
    memory.remember(chat, [], "Kestrel moves to Postgres in May.")
    assert files_holding(home, "fake-pw-1") == [] != files_holding(home, "Kestrel moves")
