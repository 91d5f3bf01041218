"""Running code, through the real E2B SDK."""

import threading

import pytest

from tests.agent.vendors import DROP, HANG, Whole, calls, prints
from tests.support.machine import wait_for

PYTHON = ("execute_python", {"code": "print(1)"})


@pytest.fixture
def agent(start):
    return start(e2b_api_key="e2b_test")


@pytest.fixture
def run(vendors):
    def run(agent, **fields):
        vendors.script = [calls(PYTHON)]
        (result,) = agent.ask(**{"session_id": "s", **fields}).results
        return result

    return run


def test_code_goes_to_the_sandbox_and_not_the_host(start, vendors, tmp_path, monkeypatch):
    monkeypatch.setenv("E2B_DEBUG", "true")
    command = f"touch {tmp_path}/ran"
    vendors.script = [calls(PYTHON, ("execute_bash", {"command": command}))]
    stream = start(e2b_api_key="e2b_test").ask(session_id="s")
    assert stream.results == [{"stdout": "ran in box1\n"}] * 2
    runs = [(r.body["language"], r.body["code"]) for r in vendors.got("/execute")]
    assert runs == [("python", "print(1)"), ("bash", command)]
    assert not (tmp_path / "ran").exists()
    (creation,) = vendors.got("/v2/sandboxes")
    assert creation.headers["x-api-key"] == "e2b_test"
    assert not creation.body["envVars"]
    assert creation.body["timeout"] == vendors.got("/timeout")[0].body["timeout"] == 450


def test_each_conversation_has_one_sandbox_until_the_agent_stops(agent, vendors, run):
    askers = [{}, {"session_id": "t"}, {}, {"user_id": "dana"}, {"org_id": "acme"}]
    used = [run(agent, **asker)["stdout"].split()[-1] for asker in askers]
    assert used == ["box1", "box2", "box1", "box3", "box4"]
    assert all(vendors.sandboxes.values())
    agent.stop()
    assert not any(vendors.sandboxes.values())


def test_an_idle_sandbox_is_closed(start, vendors, run):
    agent = start(e2b_api_key="e2b_test", sandbox_idle_seconds=0.05)
    run(agent)
    wait_for(lambda: not vendors.sandboxes["box1"], 30)
    assert run(agent) == {"stdout": "ran in box2\n"}


def test_a_sandbox_that_nobody_can_return_to_is_closed(agent, vendors, run):
    run(agent, session_id=None)
    assert wait_for(lambda: vendors.sandboxes == {"box1": False}, 30)


def test_values_errors_and_long_output(agent, vendors, run):
    vendors.execute = lambda *_: [
        prints("start " + "x " * 50_000 + "end"),
        {"type": "stderr", "text": "careful", "timestamp": 1},
        {"type": "result", "text": "42", "is_main_result": True},
        {"type": "error", "name": "KeyError", "value": "'a'", "traceback": "line 3"},
    ]
    result = run(agent)
    output = result.pop("stdout")
    assert (output[:5], output[-3:], len(output) < 8100) == ("start", "end", True)
    assert result == {"stderr": "careful", "value": "42", "error": "KeyError: 'a'\nline 3"}
    assert vendors.sandboxes == {"box1": True}


def test_a_run_that_goes_wrong_costs_its_sandbox(agent, vendors, run, monkeypatch):
    for response, seconds, expected in [
        ([prints("x" * 1_000_000)] * 6, 120, "printed over"),
        ([prints("a"), HANG], 0.2, "ran for over"),
        ([prints("a"), DROP], 120, "sandbox failed"),
        (["<html>"], 120, "sandbox failed"),
        (Whole(502, {"message": "The sandbox was not found"}), 120, "sandbox failed"),
    ]:
        monkeypatch.setattr("sayou_core.agent.sandbox.RUN_SECONDS", seconds)
        vendors.execute = lambda *_, response=response: response
        assert expected in run(agent)["error"]
        wait_for(lambda: not any(vendors.sandboxes.values()), 30)
    assert len(vendors.sandboxes) == 5


def test_a_sandbox_that_has_gone_is_reported_then_replaced(agent, vendors, run):
    run(agent)
    vendors.sandboxes["box1"] = False
    assert "starts a new sandbox" in run(agent)["error"]
    assert run(agent) == {"stdout": "ran in box2\n"}


def test_a_sandbox_that_is_refused(agent, vendors, run):
    for status, expected in [(401, "SAYOU_AGENT_E2B_API_KEY"), (429, "Rate limit"), (500, "500")]:
        vendors.create = lambda _, status=status: Whole(status, {"code": status, "message": "No"})
        assert expected in run(agent)["error"]
    del vendors.create
    assert run(agent) == {"stdout": "ran in box1\n"}


def test_hanging_up_stops_the_code(agent, vendors):
    vendors.execute = lambda *_: [HANG]
    vendors.script = [calls(PYTHON, PYTHON)]
    with agent.asking("Loop", session_id="s"):
        assert vendors.is_hanging.wait(30)
    wait_for(lambda: vendors.sandboxes == {"box1": False}, 30)
    agent.stop()
    assert (len(vendors.prompts), len(vendors.got("/execute"))) == (1, 1)


def test_hanging_up_while_it_starts_leaks_no_sandbox(agent, vendors):
    create, may_finish = vendors.create, threading.Event()
    vendors.create = lambda body: may_finish.wait(30) and create(body)
    vendors.script = [calls(PYTHON)]
    with agent.asking("Loop", session_id="s"):
        wait_for(lambda: vendors.got("/v2/sandboxes"), 30)
    # Once this request has finished, the agent has also noticed the earlier disconnect.
    agent.ask()
    may_finish.set()
    wait_for(lambda: vendors.sandboxes == {"box1": False}, 30)
    assert vendors.got("/execute") == []
