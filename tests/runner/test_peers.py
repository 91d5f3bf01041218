"""The other memories, through their own SDKs."""

import pytest

from benchmarks.runner.adapters import zep
from tests.runner.test_run import BEST


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(zep, "POLL_SECONDS", 0)


def test_mem0_with_its_telemetry_off(run, openai, monkeypatch, tmp_path):
    monkeypatch.setenv("MEM0_TELEMETRY", "true")
    assert run("--adapter mem0 sayou --answer-model small") == 0
    from mem0.memory import telemetry

    assert telemetry.MEM0_TELEMETRY is False
    assert not (tmp_path / ".mem0").exists()
    assert run.score("mem0") == pytest.approx(BEST)
    assert "[s01/s2.md · 2026-01-03] Our flour" in run.saved("mem0/01-02")["context"]
    assert [call[1] for call in openai.calls if call[0] == "extract"] == ["small"] * 3
    assert openai.count("queries") == 4


def test_mem0_names_its_sources(run):
    assert run("--no-llm --adapter mem0") == 0
    assert run.summary("mem0")["figures"]["hit@1"]["mean"] == 1


@pytest.mark.parametrize("reply", [400, "{not JSON}"])
def test_what_mem0_failed_to_store_is_not_scored_as_forgotten(run, openai, reply):
    openai.fault = lambda step, data: reply if step == "extract" and "Shipton" in data else None
    assert run("--adapter mem0") == 1
    assert (run.summary("mem0")["failed"], run.score("mem0")) == (3, 1)
    assert run.saved("mem0/01-01")["failure"]["step"] == "store"


def test_zep_is_waited_for_and_its_graphs_are_deleted(run, openai):
    openai.zep.refusals = [429]
    assert run("--adapter zep") == 0
    assert run.score("zep") == pytest.approx(BEST)
    assert openai.zep.episodes[2] == {
        "type": "message",
        "data": "user: Find flour.",
        "reference_time": "2026-01-03T02:15:00Z",
        "source_description": "s01/s2.md",
    }
    assert openai.zep.graphs == {}
    assert run("--adapter zep") == 0
    assert len(openai.zep.episodes) == 6


def test_zep_has_no_figures_of_rank(run):
    assert run("--no-llm --adapter zep") == 0
    assert list(run.summary("zep")["figures"]) == ["in@1000"]


@pytest.mark.parametrize(
    ("ending", "cause"), [("failed", "No entities."), ("pending", "took over")]
)
def test_an_extraction_that_zep_does_not_finish(run, openai, monkeypatch, ending, cause):
    monkeypatch.setattr(zep, "TIMEOUT_SECONDS", 0 if ending == "pending" else 600)
    openai.zep.ending = ending
    assert run("--adapter zep --scenario 02") == 1
    assert cause in run.saved("zep/02-01")["failure"]["error"]
    assert (openai.zep.graphs, openai.count("answer")) == ({}, 0)


def test_a_wrong_key_for_zep_stops_the_run(run, monkeypatch):
    monkeypatch.setenv("ZEP_API_KEY", "stale")
    assert run("--adapter zep") == 1
    assert "Check ZEP_API_KEY" in run.err


def test_silo_in_its_own_venv_and_home(run, tmp_path):
    assert run("--no-llm --adapter silo") == 0
    assert [each["mean"] for each in run.summary("silo")["figures"].values()] == [1, 1, 1]
    assert not (tmp_path / ".silo").exists()
