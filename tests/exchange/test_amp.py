import json

import pytest

from sayou_core.errors import AlreadyExistsError, InvalidInputError
from sayou_core.exchange import amp, amp_format
from sayou_core.sessions import caller
from sayou_core.system import projects, settings
from sayou_core.workspace import forget, graph, read, records, search, write
from sayou_core.workspace.core import Workspace
from tests.support.machine import git, make_repo

THEIRS = """---
id: e-7k2m9q
kind: entity
aliases: [billing team, "東京", no]
text: Payments: run from Oslo
origin: owner
source: https://example.com/a
importance: 7
project: github.com/acme/shop
observedAt: 2025-03-02
updatedAt: 2025-03-04T10:00:00.000Z
supersedes: e-old
validFrom: 2025-03-01
validTo: 2999-01-01
links: [f-other]
triggers: [who owns billing]
mood: 3.10
---
Longer prose.

---

In two parts.
"""


@pytest.fixture
def remember(ws, home, repo, monkeypatch):
    monkeypatch.chdir(repo)
    return lambda text, **more: records.remember(
        ws, text, caller.of_shell(str(home), "cli"), **more
    )


def repository(folder, **files):
    for name, text in files.items():
        (folder / "memory/entities/team").mkdir(parents=True, exist_ok=True)
        (folder / f"memory/entities/team/{name}.md").write_text(text, encoding="utf-8")
    (folder / "amp.json").write_text('{"schema": "talewell", "version": 1}')
    return str(folder)


def test_our_records_come_back_whole(ws, remember, repo, tmp_path):
    (repo / "a, b.py").write_text("one")
    old = remember("The queue is Redis", kind="entity", shared=True, files=["a, b.py"])
    new = remember(
        f'It is "NATS", see [[{old["id"]}]].\n\n---\nŁódź 東京', supersedes=old["id"], tags=["12"],
        aliases=["bus, broker", "true"], importance=8, valid_to="2999-01-01", source="a: b",
    )  # fmt: skip
    other = remember("42", kind="procedure")
    amp.export_repository(ws, str(tmp_path / "out"))
    header = (tmp_path / f"out/memory/entities/other/{new['id']}.md").read_text().split("\n")
    assert r'aliases: ["bus\u002c broker", "true"]' in header
    assert f"links: [{old['id']}]" in header
    with Workspace(settings.load(workspace="second")) as second:
        assert amp.import_repository(second, str(tmp_path / "out")).added == 3
        for path in (saved["path"] for saved in (old, new, other)):
            assert read.read(second, path)["content"] == read.read(ws, path)["content"]
    assert amp.import_repository(ws, str(tmp_path / "out")).added == 0


def test_talewells_records_come_back_whole(ws, tmp_path, home):
    source = repository(tmp_path / "theirs", a=THEIRS.replace("---\n", "--- \r\n", 2))
    assert [amp.import_repository(ws, source).added for _ in range(2)] == [1, 0]
    (hit, *_) = search.recall(ws, "who owns billing", as_of="2025-04-01")["results"]
    clone = make_repo(tmp_path / "clone", "git@github.com:acme/shop.git")
    assert hit["project"] == projects.Registry(str(home)).project_of(str(clone))
    assert len(graph.links(ws, hit["path"])["outgoing"]) == 2
    amp.export_repository(ws, str(tmp_path / "out"))
    name = "memory/entities/team/e-7k2m9q.md"
    ours = amp_format.parse((tmp_path / "out" / name).read_text(encoding="utf-8"), name)
    assert ours == amp_format.parse(THEIRS, name)
    assert (len(ours), ours["mood"], ours["aliases"][2]) == (18, "3.10", "no")


def test_an_export_has_a_commit_for_each_version_and_can_be_repeated(ws, remember, tmp_path):
    out = tmp_path / "out"
    saved = remember("The queue is Redis")
    write.write(ws, saved["path"], "NATS", replace="Redis")
    write.write(ws, "plain.md", "Not a record")
    assert (amp.export_repository(ws, str(out), dry_run=True).added, out.exists()) == (2, False)
    assert "not records" in amp.export_repository(ws, str(out)).warnings[0]["message"]
    assert json.loads((out / "amp.json").read_text())["policy"]["requireProvenance"]
    assert json.loads((out / "memory/index.json").read_text())["counts"]["total"] == 1
    forget.forget(ws, saved["id"])
    report = amp.export_repository(ws, str(out))
    assert (report.added, report.unchanged, git(out, "status", "--porcelain")) == (1, 2, "")
    subjects = git(out, "log", "--format=%s").splitlines()
    assert [subject.split()[0] for subject in subjects] == ["Forget", "Update", "Remember", "Start"]
    assert "Redis" in git(out, "show", f"HEAD~2:memory/facts/{saved['id']}.md")

    git(out, "commit", "--allow-empty", "-qm", "Theirs")
    remember("Something new")
    for taken in (out, tmp_path):
        with pytest.raises(AlreadyExistsError, match="empty folder"):
            amp.export_repository(ws, str(taken))
    assert git(out, "log", "-1", "--format=%s") == "Theirs\n"


def test_bad_records_are_reported_and_the_rest_come(ws, sayou, tmp_path):
    source = repository(
        tmp_path / "theirs",
        a=THEIRS.replace("Oslo", "Oslo with DB_PASS=fake-pw-1"),
        b=THEIRS.replace("owner", "untrusted"),
        c=THEIRS.replace("e-7k2m9q", "../../escape"),
        d=THEIRS,
        e="Just prose",
        f=THEIRS.replace("observedAt", "seen"),
    )
    report = sayou.json("import", "amp", source, code=1)
    assert (report["added"], "secret" in report["warnings"][0]["message"]) == (1, True)
    causes = ("refused", "Its id", "same id", "no header", "no observedAt")
    assert all(c in f["message"] for c, f in zip(causes, report["failed"], strict=True))
    assert sayou.json("export", "amp", tmp_path / "out")["added"] == 1
    with pytest.raises(InvalidInputError, match=r"no amp\.json"):
        amp.import_repository(ws, str(tmp_path))


def test_a_record_that_is_not_unicode_comes_with_a_warning(ws, tmp_path):
    source = repository(tmp_path / "theirs", a="")
    data = THEIRS.replace("東京", "Tromsø").encode("cp1252")
    (tmp_path / "theirs/memory/entities/team/a.md").write_bytes(data)
    (warning,) = amp.import_repository(ws, source).warnings
    assert warning["item"] == "memory/entities/team/a.md" and "Windows-1252" in warning["message"]
    assert search.search(ws, query="Tromsø")["total"] == 1
