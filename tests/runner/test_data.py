"""Fetching and reading the data sets."""

import io
import json
import os
import re
import tarfile

import pytest

from benchmarks import download, figures, quality, samb
from benchmarks.errors import SetupError
from tests.runner.conftest import SCENARIOS
from tests.runner.services import serving


class Index:
    def __init__(self):
        files = {f"benchmarks/dataset/generated/{n}": json.dumps(s) for n, s in SCENARIOS.items()}
        files |= {"setup.py": "open('built', 'w')", "benchmarks/dataset/drafts/01-a.json": "{}"}
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
            for name, text in files.items():
                member = tarfile.TarInfo(f"sayou-0.2.2/{name}")
                member.size = len(text)
                tar.addfile(member, io.BytesIO(text.encode()))
        page = f'<a href="../../f/old.tar.gz"></a><a href="../../f/{samb.ARCHIVE}#sha256=0"></a>'
        self.archive, self.logins = f"/f/{samb.ARCHIVE}", []
        self.files = {"/simple/sayou/": page.encode(), self.archive: buffer.getvalue()}

    def __call__(self, request, _):
        self.logins.append(request.headers["Authorization"])
        return (200, self.files[request.path]) if request.path in self.files else (404, b"")


@pytest.fixture
def index(monkeypatch, tmp_path):
    index = Index()
    monkeypatch.setattr(samb, "CACHE", tmp_path / "cache")
    monkeypatch.setattr(samb, "SHA256", download.digest(index.files[index.archive]))
    with serving(index) as url:
        monkeypatch.setenv("PIP_INDEX_URL", f"{url.replace('//', '//me:fake-pw@')}/simple")
        yield index


def test_the_archive_is_fetched_once_from_pips_index_and_only_read(index, data, tmp_path, capsys):
    assert samb.load(None) == samb.load(data) == samb.load(None) == samb.load(samb.CACHE)
    assert index.logins == ["Basic bWU6ZmFrZS1wdw=="] * 2
    assert sorted(os.listdir(tmp_path)) == ["cache", "data"]
    assert os.listdir(samb.CACHE) == [samb.ARCHIVE]
    assert "fake-pw" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({f"/f/{samb.ARCHIVE}": b"other"}, "does not have the SHA-256"),
        ({"/simple/sayou/": b"<html>"}, "does not have sayou-0.2.2"),
        ({"/simple/sayou/": f'<a href="/gone/{samb.ARCHIVE}">'.encode()}, "answered 404"),
    ],
)
def test_a_wrong_download_is_not_kept(index, files, message):
    index.files |= files
    with pytest.raises(SetupError, match=message) as raised:
        samb.load(None)
    assert "fake-pw" not in str(raised.value)
    assert not samb.CACHE.exists()


def test_an_archive_in_the_users_folder_is_checked_too(tmp_path):
    (tmp_path / samb.ARCHIVE).write_bytes(b"other")
    with pytest.raises(SetupError, match="SHA-256"):
        samb.load(tmp_path)


def test_pip_is_asked_for_its_default_index(monkeypatch):
    monkeypatch.delenv("PIP_INDEX_URL", raising=False)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    url, _ = download.pip_index()
    assert (url.scheme, url.path) == ("https", "/simple")


@pytest.mark.parametrize("text", ["", "[]", '{"sessions": []}', '{"sessions": [{"id": 1}]}'])
def test_a_file_that_is_no_scenario_is_named(data, text):
    (data / "03-odd.json").write_text(text, "utf-8")
    with pytest.raises(SetupError, match=r"03-odd\.json is not a SAMB scenario"):
        samb.load(data)


def test_both_recall_sets_come_from_the_published_files(data):
    turns = [
        {"speaker": "Ann", "dia_id": "D1:1", "text": "I got a\nkayak.", "blip_caption": "a boat"},
        {"speaker": "Bo", "dia_id": "D1:2", "text": "Red?"},
    ]
    talk = {"session_1": turns, "session_1_date_time": "noon", "session_2_date_time": "never"}
    qa = [
        {"question": "What?", "evidence": ["D1:1; D1:2"]},
        {"question": "?", "evidence": ["D9:9"]},
    ]
    samples = [{"sample_id": f"conv-{n}", "conversation": talk, "qa": qa} for n in (7, 8)]
    (data / "locomo10.json").write_text(json.dumps(samples), "utf-8")
    sets = quality.load(data, ["7"])
    note = "# Conversation at noon\n\nAnn: I got a kayak. [photo: a boat]\n\nBo: Red?\n"
    asked = {"text": "What?", "notes": ["D1.md"], "evidence": ["I got a kayak.", "Red?"]}
    assert sets["locomo"] == [{"name": "7", "notes": {"D1.md": note}, "questions": [asked]}]
    terms = [question["terms"] for question in sets["samb"][0]["questions"]]
    assert terms == [["rofco"], ["mill", "shipton"], ["oban"]]
    with pytest.raises(SetupError, match="no LoCoMo conversation 9"):
        quality.load(data, ["9"])


def test_the_figures_of_one_question():
    question = {"notes": ["a", "f"], "terms": ["early", "late"]}
    measured = figures.measure(question, "bacdef", "Early" + " " * 4000 + "late")
    assert measured == {"hit@1": 0, "R@5": 0.5, "in@1000": 0.5}


def test_no_prompt_of_the_silence_benchmark_hears_of_an_earlier_one(
    data, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(quality, "QUIET", ["Tune the Kafka consumer lag alerts"] * 2)
    (entry,) = samb.recall_set(samb.load(data)[:1])
    quality.report_hook(entry, tmp_path)
    rows = re.findall(r"(\d+)% +(\d+)%", capsys.readouterr().out)
    assert [(silent, int(right) > 0) for silent, right in rows] == [("100", True)] * 3
