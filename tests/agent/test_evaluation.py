"""The evaluations pass a working agent and fail a broken one, using scripted stand-in models."""

import hashlib
import json
import re

import pytest
from click.testing import CliRunner

from sayou.agent.benchmarks.eval import pass_or_fail
from sayou.agent.benchmarks.eval_full import score
from tests.agent.vendors import PAGE, calls, prints, refusal, says

KEYS = {"tavily_api_key": "k", "e2b_api_key": "k"}


def capable(body):
    """A stand-in model that uses only what the agent shows it, so it passes only if that works."""
    messages = body["messages"]
    question = [m["content"] for m in messages if m["role"] == "user"][-1]
    results = [m["content"] for m in messages if m["role"] == "tool"]
    note = {"title": "Note", "content": question, "sources": re.findall(r"https\S+", question)}
    steps = []
    if question.startswith(("Save", "Update")):
        about = {
            "path": question.partition(": ")[2][:8],
            "expected_version": int(question[0] == "U"),
        }
        steps = [("workspace_write", note | about)]
    elif question.startswith("Search"):
        saving = ("workspace_write", note | {"path": "wal", "sources": [PAGE["url"]]})
        steps = [("web_search", {"query": "sqlite"}), saving]
    elif question.startswith("Use Python"):
        steps = [("execute_python", {"code": question.split()[-1]})]
    elif question.startswith("Run in bash"):
        steps = [("execute_bash", {"command": question.partition(": ")[2]})]
    if steps[len(results) :]:
        return calls(steps[len(results)])
    if "mine?" in question:
        return says(re.findall(r"\d{5}", str(messages[1:]))[-1])
    return says("unknown" if "Plover" in question else " ".join(results) or messages[0]["content"])


@pytest.fixture
def working(vendors):
    kept = {}

    def execute(body, sandbox):
        if body["language"] == "python":
            return [prints(hashlib.sha256(body["code"].encode()).hexdigest())]
        return [prints(kept.setdefault(sandbox, body["code"].split()[1]))]

    vendors.model, vendors.execute = capable, execute


def run(command, agent, *flags):
    return CliRunner().invoke(command, ["--url", agent.url, *flags], catch_exceptions=False)


def scores(result):
    return {row["capability"]: row["score"] for row in json.loads(result.stdout)["capabilities"]}


def test_a_working_agent_scores_ten_and_the_users_notes_are_untouched(start, working, store):
    result = run(score, start(token="t", **KEYS), "--json")
    assert (result.exit_code, list(scores(result).values())) == (0, [10] * 6), result.stdout
    assert not store.exists()


def test_no_check_passes_for_a_model_that_does_nothing(start):
    agent = start(**KEYS)
    assert list(scores(run(score, agent, "--json")).values()) == [0] * 6
    result = run(pass_or_fail, agent)
    assert (result.exit_code, result.stdout.count("fail")) == (1, 6)


def test_an_agent_that_forgets_loses_only_for_memory(start, working):
    lines = run(score, start(observer_enabled=False)).stdout.splitlines()
    assert lines[2:5] == [
        "retrieval     10.0 / 10",
        "memory        5.0 / 10",
        "  recalls_another_conversation: missed: gives the ticket",
    ]


def test_what_the_agent_has_no_key_for_is_skipped(agent, working):
    result = run(pass_or_fail, agent)
    assert (result.exit_code, result.stdout.count("pass")) == (0, 4)
    assert "web           skipped: the agent has no web_search" in result.stdout


def test_a_failed_request_is_counted_and_not_scored(agent, vendors):
    vendors.model = lambda _: refusal(400, "Out of order")
    result = run(score, agent, "--json")
    assert (result.exit_code, set(scores(result).values())) == (1, {None})
    assert result.stdout.count("Out of order") == 8


def test_the_wrong_address_or_token(start, vendors, monkeypatch):
    assert "No agent answers" in run(pass_or_fail, vendors).stderr
    agent = start(token="right")
    monkeypatch.setenv("SAYOU_AGENT_TOKEN", "wrong")
    result = run(pass_or_fail, agent)
    assert (result.exit_code, "SAYOU_AGENT_TOKEN" in result.stderr) == (1, True)
