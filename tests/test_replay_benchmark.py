"""The `replay` part of the benchmark, on a few invented sessions."""

import json
import re
import subprocess
import sys

import pytest

from benchmarks.replay import scores
from benchmarks.replay.player import Told
from tests.support.machine import ROOT

PAGING = "Paging now orders by time and id, so rows with equal timestamps are no longer skipped."
RATES = "Exchange rates are cached for an hour, which spares the bank a request for each cart."
LABELS = "Parcel labels print in landscape, because the warehouse printers cut off the barcode."
CAUSE = "The bank limits us to sixty requests a minute, and every cart was asking it anew."


def recorded(name, *events, branch="main", **labels):
    unlabelled = {"continues": [], "related": [], "gist": [], "rules": []}
    return {"id": name, "branch": branch, "events": events, "labels": unlabelled | labels}


def said(kind, text, **fields):
    return {"type": kind, "text": text, **fields}


def used(name, given, **fields):
    return {"type": "tool", "name": name, "input": given, **fields}


SESSIONS = [
    recorded(
        "paging",
        said("prompt", "Fix the paging of the orders list"),
        used("Write", {"file_path": "orders.py"}),
        used("Write", {"file_path": "refused.py"}, error="The user doesn't want to proceed"),
        said("prompt", "never use OFFSET here", queued=True),
        used("Bash", {"command": "pytest"}, error="Exit code 1\nAssertionError: 3 != 4"),
        said("reply", PAGING),
        gist=[["paging"], ["timestamps"], ["zeppelin"]],
    ),
    recorded(
        "rates",
        said("prompt", "Cache the exchange rates"),
        said("say", CAUSE),
        used("Edit", {"file_path": "rates.py"}),
        said("reply", RATES),
        branch="rates",
        continues=["paging"],
        gist=[["walrus"]],
    ),
    recorded(
        "labels",
        said("prompt", "Turn the parcel labels"),
        said("compact", "The labels are being turned."),
        said("reply", LABELS),
        continues=["a session that was not recorded"],
        gist=[["parcel labels"]],
    ),
]


def replay(data, *options):
    command = [sys.executable, "-m", "benchmarks", "--only", "replay", "--data", data, *options]
    return subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", check=False)


@pytest.mark.parametrize("mode", [[], ["--quick"]], ids=["processes", "quick"])
def test_a_replay_prints_its_figures_and_logs_what_each_session_was_told(tmp_path, mode):
    (tmp_path / "sessions").mkdir()
    (tmp_path / "sessions/shop.jsonl").write_text("\n".join(map(json.dumps, SESSIONS)))
    done = replay(tmp_path, "--log", tmp_path / "log", *mode)
    assert done.returncode == 0, done.stderr

    header, shop, total = (re.split(r" {2,}", row) for row in done.stdout.strip().split("\n"))
    figures = dict(zip(header, shop, strict=True))
    assert figures["Project"] == "shop" and total == ["all", *shop[1:]]
    assert figures["titled"] == "0.67 (3)"
    assert figures["recap"] == "0.50 (4)"
    assert figures["handover"] == "0.50 (2)"
    assert figures["far"] == figures["rules"] == "-"
    assert 0 < int(figures["briefing"]) <= int(figures["tokens"])

    log = {path.name: path.read_text("utf-8") for path in (tmp_path / "log/shop").iterdir()}
    assert len(log) == 2 * len(SESSIONS)
    assert PAGING not in log["001-told.txt"]
    assert log["002-told.txt"].startswith("=== SessionStart  after 0 prompts\n")
    assert PAGING in log["002-told.txt"] and RATES not in log["002-told.txt"]
    assert "=== SessionStart  after 1 prompts\n" in log["003-told.txt"]  # its compaction
    paging, rates = log["001-note.md"], log["002-note.md"]
    assert "- Changed: `orders.py`\n" in paging
    assert re.search(r'hashes: \{"orders.py": "\w+"\}', paging)  # the file was really written
    assert "Left failing: `pytest`" in paging
    assert "never use OFFSET here" in paging and "## Turn 2" not in paging
    assert 'branch: "rates"' in rates and f"**Noted:** {CAUSE}" in rates


def test_a_replay_without_sessions_says_what_it_needs(tmp_path):
    done = replay(tmp_path)
    assert done.returncode == 1 and "needs sessions/*.jsonl" in done.stderr


def marks_of_sixth(told, **labels):
    """The marks when only the last of six sessions is told anything."""
    sessions = [
        recorded("paging", said("reply", PAGING), rules=["never use OFFSET", "no tabs"]),
        recorded("rates", said("reply", RATES), said("say", CAUSE)),
        recorded("echo", said("say", CAUSE)),
        recorded("idle"),
        recorded("labels", said("reply", LABELS), gist=[["sideways", "Land-scape"], ["ink"]]),
        recorded("last", **labels),
    ]
    return scores.score(sessions, [[], [], [], [], [], told], {})


@pytest.mark.parametrize(
    ("told", "is_handed_over"),
    [
        (Told("SessionStart", "", 0, RATES), True),
        (Told("UserPromptSubmit", "", 1, RATES), True),
        (Told("PostToolUse", "Read", 1, RATES), False),
        (Told("UserPromptSubmit", "", 2, RATES), False),
        (Told("SessionStart", "", 0, PAGING), False),
        (Told("SessionStart", "", 0, RATES[:45]), False),
        (Told("SessionStart", "", 0, CAUSE), False),  # two sessions said it
    ],
)
def test_a_handover_is_a_sentence_of_that_session_alone_by_the_first_prompt(told, is_handed_over):
    assert marks_of_sixth([told], continues=["rates"])["handover"] == [is_handed_over]


def test_each_figure_counts_only_what_its_definition_names():
    told = [
        Told("SessionStart", "", 0, LABELS),
        Told("UserPromptSubmit", "", 1, f"{RATES} Out of ink."),
        Told("PostToolUseFailure", "Bash", 1, f"{PAGING} Never use `OFFSET`."),
    ]
    marks = marks_of_sixth(told, related=["paging", "labels"])
    assert marks["recap"] == [True, False]
    assert marks["far"] == [True]
    assert marks["on_topic"] == [False]
    assert marks["rules"] == [True, False]
    assert marks["briefing"][-1] == len(LABELS) / 4
    assert marks["tokens"][-1] == sum(len(each.text) for each in told) / 4

    assert marks_of_sixth(told[:2], related=["paging", "labels"])["far"] == [False]
    near = marks_of_sixth(told, related=["echo"])
    assert near["far"] == []
    offered = marks_of_sixth(told, related=["rates"])
    assert offered["on_topic"] == offered["far"] == [True]
