import json
import os
from pathlib import Path
from unittest.mock import patch

import pytest

from benchmarks.runner import cli
from tests.runner import services


def _session(name, day, request, reply, time=None):
    messages = [{"role": "user", "content": request}, {"role": "assistant", "content": reply}]
    return {"id": name, "day": day, "time": time, "user_request": request, "messages": messages}


def _pair(kind, question, answer, *sessions, **more):
    return {
        "type": kind,
        "question": question,
        "answer": answer,
        "evidence_sessions": sessions,
        **more,
    }


SCENARIOS = {
    "01-bakery.json": {
        "sessions": [
            _session("s1", 1, "Pick an oven.", "The bakery's oven is a Rofco with three stones."),
            _session("s2", 3, "Find flour.", "Our flour comes from Shipton mill.", "2:15 AM"),
        ],
        "qa_pairs": [
            _pair("fact_recall", "Which oven does the bakery have?", "Rofco", "s1"),
            _pair("decision_reasoning", "Where is the flour from?", "Shipton mill", "s2"),
            _pair(
                "task", "Write a leaflet on the oven and the flour", "-", "s1", "s2",
                required_evidence=["Rofco", "Shipton", "open on Sundays"],
            ),
        ],
    },
    "02-ferry.json": {
        "sessions": [_session("s1", 1, "Plan a timetable.", "The ferry leaves Oban at dawn.")],
        "qa_pairs": [_pair("fact_recall", "Which port does the ferry leave?", "Oban", "s1")],
    },
}  # fmt: skip


@pytest.fixture
def data(tmp_path):
    (folder := tmp_path / "data").mkdir()
    for name, scenario in SCENARIOS.items():
        (folder / name).write_text(json.dumps(scenario), encoding="utf-8")
    return folder


@pytest.fixture(autouse=True)
def openai():
    """Every test has both stand-ins, so that no SDK is ever left with its default host."""
    service, zep = services.OpenAI(), services.Zep()
    service.zep = zep
    with services.serving(service) as url, services.serving(zep) as zep_url, patch.dict(os.environ):
        os.environ.update(OPENAI_BASE_URL=f"{url}/v1", OPENAI_API_KEY="openai-key")
        os.environ.update(ZEP_BASE_URL=f"{zep_url}/api/v4", ZEP_API_KEY="zep-key")
        yield service


class Runner:
    def __init__(self, data, capsys):
        self._data, self._capsys = data, capsys
        self.folder = Path("out")

    def __call__(self, arguments=""):
        code = cli.main(["--data", str(self._data), "--out", str(self.folder), *arguments.split()])
        self.out, self.err = self._capsys.readouterr()
        return code

    def saved(self, name):
        return json.loads((self.folder / f"{name}.json").read_bytes())

    def summary(self, adapter):
        return self.saved("summary")["adapters"][adapter]

    def score(self, adapter):
        return self.summary(adapter)["figures"]["score"]["mean"]


@pytest.fixture
def run(data, capsys):
    return Runner(data, capsys)
