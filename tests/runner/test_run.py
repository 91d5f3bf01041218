"""Whole runs, through the real OpenAI SDK."""

import json
import re
import signal
import subprocess
import sys
import threading

import pytest

from benchmarks import quality
from benchmarks.runner import cli
from benchmarks.runner.run import merged
from tests.support.machine import ROOT, wait_for

BEST = (3 + 3 + 2 + 3) / 12  # nobody ever said that the bakery opens on Sundays


def about_flour(step, reply):
    return lambda at, data: reply if at == step and "Where" in data["question"] else None


def test_a_judged_run(run, openai, home):
    assert run("--answer-model small --judge-model large --verbose") == 0
    assert [run.score(name) for name in ("sayou", "oracle", "no_memory")] == pytest.approx(
        [BEST, BEST, 0]
    )
    assert {call[:2] for call in openai.calls} == {
        ("queries", "small"),
        ("answer", "small"),
        ("judge", "large"),
    }
    task = run.saved("sayou/01-03")
    assert task["verdict"]["overall"] == 3
    assert task["verdict"]["evidence"] == {
        "Rofco": "found",
        "Shipton": "found",
        "open on Sundays": "missing",
    }
    assert len(task["queries"]) == 2
    assert task["context"].count("Rofco") == 1
    assert "[s01/s2.md · 2026-01-03" in task["context"]
    assert {"context_tokens", "retrieval_seconds", "answer_seconds"} <= task.keys()
    assert "Rofco" not in run.saved("oracle/01-02")["context"]
    assert re.search(r"(?m)^score +91\.7% \(.* to 100\.0%\) .* 0\.0% \(", run.out)
    assert re.search(r"(?m)^  fact_recall \(2\) +100\.0%", run.out)
    assert re.search(r"(?m)^tasks, evidence found +67% +67% +0%", run.out)
    assert re.search(r"(?m)^sayou - no_memory +4 +91\.7% .* 0\.3750$", run.out)
    assert "01-01 judge 3/3: Looked." in run.err
    assert not home.exists()


def test_the_users_own_store_is_left_alone(run, monkeypatch, tmp_path):
    monkeypatch.setenv("SAYOU_DATABASE_URL", f"sqlite:///{tmp_path}/mine.db")
    assert run("--no-llm") == 0
    assert list(tmp_path.glob("mine*")) == []


def test_scenarios_are_kept_apart_and_a_wider_run_adds_to_a_narrower(run, openai):
    assert run("--adapter sayou --scenario 2") == 0
    assert (run.summary("sayou")["scored"], len(openai.calls)) == (1, 3)
    assert run("--adapter sayou") == 0
    assert (run.summary("sayou")["scored"], len(openai.calls)) == (4, 12)
    assert "1 of its questions" in run.out


@pytest.mark.parametrize(
    ("step", "reply", "cause"),
    [
        ("queries", '{"queries": "flour"}', "not a list"),
        ("answer", 500, "InternalServerError"),
        ("answer", "", "gave no text"),
        ("judge", 429, "RateLimitError"),
        ("judge", "Three out of three!", "did not give the JSON"),
        ("judge", '{"score": 4}', "from 0 to 3"),
        ("judge", '{"score": true}', "from 0 to 3"),
    ],
)
def test_a_failed_call_is_counted_not_scored_and_alone_is_made_again(
    run, openai, step, reply, cause
):
    openai.fault = about_flour(step, reply)
    assert run("--adapter sayou") == 1
    failure = run.saved("sayou/01-02")["failure"]
    assert (failure["step"], cause in failure["error"]) == (step, True)
    assert (run.summary("sayou")["failed"], run.score("sayou")) == (1, pytest.approx(8 / 9))
    assert "1 failed" in run.out
    openai.fault, openai.calls = lambda *_: None, []
    assert run("--adapter sayou") == 0
    steps = ["queries", "answer", "judge"]
    assert [call[0] for call in openai.calls] == steps[steps.index(step) :]
    assert "failure" not in run.saved("sayou/01-02")
    assert run.score("sayou") == pytest.approx(BEST)


def test_a_passing_fault_and_a_fenced_verdict_cost_no_question(run, openai):
    replies = ['```json\n{"score": "2"}\n```', "Hm.", 429]
    openai.fault = lambda step, _: replies.pop() if step == "judge" else None
    assert run("--adapter oracle --scenario 02") == 0
    assert run.score("oracle") == pytest.approx(2 / 3)


def test_a_task_needs_a_mark_for_each_piece_of_evidence(run, openai):
    short = '{"score": 3, "overall": 5, "evidence": ["found"]}'
    openai.fault = lambda step, data: short if "evidence" in data else None
    assert run("--adapter oracle") == 1
    assert "one mark" in run.saved("oracle/01-03")["failure"]["error"]


def test_an_answer_that_was_cut_off_is_not_judged(run, openai):
    openai.finish_reason = "length"
    assert run("--adapter oracle") == 1
    assert (run.summary("oracle")["figures"], openai.count("judge")) == ({}, 0)
    assert re.search(r"(?m)^score +-$", run.out)


@pytest.mark.parametrize(
    ("status", "message"), [(401, "Check OPENAI_API_KEY"), (404, "gpt-4o-mini"), (400, "in a row")]
)
def test_a_run_that_cannot_succeed_stops_early(run, openai, status, message):
    openai.fault = lambda *_: status
    assert run("--jobs 1") == 1
    assert message in run.err
    assert len(openai.calls) <= (12 if status == 400 else 3)


def test_ctrl_c_keeps_what_was_paid_for(run, openai, data):
    released = threading.Event()
    openai.fault = lambda step, _: None if step != "judge" or released.wait(60) else 500
    command = [sys.executable, "-m", "benchmarks.runner.cli", "--adapter", "oracle", "--jobs", "1"]
    command += ["--data", data, "--out", run.folder.resolve()]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: openai.count("judge"))
        process.send_signal(signal.SIGINT)
        released.set()
        assert "resumes" in process.communicate()[1]
    assert process.returncode == 130
    assert run("--adapter oracle") == 0
    assert (openai.count("answer"), openai.count("judge")) == (4, 4)


def test_changed_data_is_asked_again_and_changed_settings_are_refused(run, openai, data):
    run("--adapter oracle")
    file = data / "02-ferry.json"
    file.write_text(file.read_text("utf-8").replace("Oban at", "Mallaig at"), "utf-8")
    assert run("--adapter oracle") == 0
    assert (openai.count("answer"), run.saved("oracle/02-01")["verdict"]["score"]) == (5, 0)
    assert run("--adapter oracle --judge-model other") == 1
    assert "differs in judge_model" in run.err
    (run.folder / "oracle/01-01.json").write_text("{", "utf-8")
    assert run("--adapter oracle") == 1
    assert "01-01.json is damaged" in run.err


def test_no_llm_gives_the_figures_of_make_bench(run, openai, data, monkeypatch, tmp_path, capsys):
    monkeypatch.delenv("OPENAI_API_KEY")
    file = data / "02-ferry.json"
    scenario = json.loads(file.read_bytes())
    scenario["qa_pairs"].append(scenario["qa_pairs"][0] | {"question": "Whence by boat?"})
    file.write_text(json.dumps(scenario), "utf-8")
    assert run("--no-llm") == 0
    assert [f["mean"] for f in run.summary("sayou")["figures"].values()] == [0.75] * 3
    assert [f["mean"] for f in run.summary("oracle")["figures"].values()] == [1] * 3
    assert openai.calls == []
    quality.report(quality.load(data), tmp_path, "")
    assert re.search(r"samb +none +4 +0.750 +0.750 +0.750", capsys.readouterr().out)


def test_embeddings_that_fail_are_not_measured_as_words(run, openai, monkeypatch):
    monkeypatch.setenv("SAYOU_EMBEDDING_PROVIDER", "openai")
    openai.fault = lambda step, _: 400
    assert run("--no-llm --adapter sayou") == 1
    assert "embedding provider failed" in run.saved("sayou/01-01")["failure"]["error"]


@pytest.mark.parametrize(
    ("arguments", "unset", "message"),
    [
        ("--scenario 07", "", "Choose from 01 02"),
        ("", "OPENAI_API_KEY", "--no-llm measures"),
        ("--adapter sayou zep", "ZEP_API_KEY", "zep needs ZEP_API_KEY"),
        ("--data nowhere", "", "Leave out --data"),
        ("--out data", "", "is not empty"),
    ],
)
def test_bad_input_is_refused_before_any_call(run, openai, monkeypatch, arguments, unset, message):
    monkeypatch.delenv(unset, raising=False)
    assert (run(arguments), openai.calls) == (1, [])
    assert message in run.err


def test_merging_keeps_short_lines_and_drops_a_context_with_nothing_new():
    old, new = "x" * 50, "y" * 50
    assert (
        merged([f"[a]\n{old}", f"[a]\n{old}", "", f"[a]\n{old}\n{new}"])
        == f"[a]\n{old}\n\n[a]\n{new}"
    )


def test_every_flag_is_documented():
    page = (ROOT / "docs/samb.md").read_text("utf-8")
    flags = set(re.findall(r"--[a-z-]+", cli.parser().format_usage()))
    assert [name for name in [*flags, *cli.ADAPTERS] if f"`{name}" not in page] == []
