import os
import sys

import pytest

from sayou_core.exchange import folders
from sayou_core.workspace import check, core
from tests.exchange.conftest import snapshot

FILES = {
    "Home.md": "[[Plan]] café\r\n".encode("utf-16"),
    "Work/Plan.MD": b"---\ntitle: Fix: it\n---\nzebra",
    "Work/dot.png": bytes(range(256)),
    "home/etc.md": b"a folder named like a machine's",
}


@pytest.fixture
def vault(tmp_path):
    for name, data in (FILES | {".obsidian/app.json": b"{}", "Home.md~": b""}).items():
        (tmp_path / "vault" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "vault" / name).write_bytes(data)
    os.utime(tmp_path / "vault/Home.md", (1_700_000_000,) * 2)
    return tmp_path / "vault"


def contents(folder):
    return {str(path.relative_to(folder)): data for path, (data, _) in snapshot(folder).items()}


def test_a_round_trip_keeps_paths_bytes_and_dates(sayou, vault, tmp_path, home):
    before, out = snapshot(vault), tmp_path / "out"
    assert sayou.json("import", "folder", vault, "--dry-run")["added"] == 4
    assert not (home / "workspaces").exists()
    report = sayou.json("import", "folder", vault, "--into", "v")
    assert [warning["item"] for warning in report["warnings"]] == ["v/Work/Plan.MD"]
    assert sayou.json("import", "folder", vault, "--into", "v")["unchanged"] == 4
    assert sayou.json("export", "folder", out, "--dry-run")["added"] == 4
    assert not out.exists()
    assert [sayou.json("export", "folder", out)["added"] for _ in range(2)] == [4, 0]
    assert (contents(out / "v"), snapshot(vault)) == (FILES, before)
    assert (out / "v/Home.md").stat().st_mtime == 1_700_000_000


def test_a_repeat_brings_news_but_undoes_no_edit(sayou, vault):
    sayou("import", "folder", vault)
    sayou("file", "write", "Home.md", "edited here")
    sayou("file", "delete", "Work/dot.png")
    (vault / "Work/Plan.MD").write_text("edited there")
    assert sayou.json("import", "folder", vault)["added"] == 1
    assert sayou("file", "read", "Home.md").stdout == "edited here"
    assert sayou.json("file", "history", "Work/Plan.MD")["total"] == 2


def test_bad_items_are_reported_and_the_rest_arrives(sayou, vault, tmp_path):
    (vault / "link.md").symlink_to(tmp_path / "elsewhere")
    os.mkfifo(vault / "pipe")
    with open(vault / "huge.md", "wb") as huge:
        huge.truncate(2**30)
    report = sayou.json("import", "folder", vault, code=1)
    assert (report["added"], [f["item"] for f in report["failed"]]) == (
        4,
        ["huge.md", "link.md", "pipe"],
    )


def test_export_replaces_only_its_own_older_versions(sayou, tmp_path):
    out = tmp_path / "out"
    for name in ("a.md", "b.md"):
        sayou("file", "write", name, "one")
    sayou("export", "folder", out)
    for name in ("a.md", "b.md"):
        sayou("file", "write", name, "two")
    (out / "b.md").write_text("somebody's work")
    assert [f["item"] for f in sayou.json("export", "folder", out, code=1)["failed"]] == ["b.md"]
    assert contents(out) == {"a.md": b"two", "b.md": b"somebody's work"}


def test_the_workspace_is_neither_source_nor_target(sayou, files, tmp_path):
    sayou("file", "write", "a.md", "one")
    for command in ("import", "export"):
        assert "inside the workspace" in sayou(command, "folder", files, code=1).stderr
    sayou("import", "folder", tmp_path)
    assert sayou.json("file", "glob", "sayou/**")["total"] == 0


def test_a_source_that_goes_back_is_followed_until_the_note_is_edited_here(sayou, vault):
    for state in ("open", "closed", "open"):
        (vault / "Home.md").write_text(state)
        sayou("import", "folder", vault)
        assert sayou("file", "read", "Home.md").stdout == state
    sayou("file", "write", "Home.md", "mine")
    (vault / "Home.md").write_text("theirs")
    assert "both" in sayou.json("import", "folder", vault)["warnings"][0]["message"]
    assert sayou("file", "read", "Home.md").stdout == "mine"


def test_importing_our_own_export_adds_nothing(sayou, tmp_path):
    for path in ("Q: why?.md", "plan.md", "Plan.md"):
        sayou("file", "write", path, path)
    sayou("export", "folder", tmp_path / "out")
    assert sayou.json("import", "folder", tmp_path / "out")["unchanged"] == 3


@pytest.mark.parametrize("second_process", ["works", "cannot start"])
def test_a_large_import_is_searchable_when_it_returns(ws, tmp_path, monkeypatch, second_process):
    monkeypatch.setattr(core, "_BULK_WRITES", 3)
    if second_process == "cannot start":
        monkeypatch.setattr(sys, "executable", str(tmp_path / "no-python"))
    (source := tmp_path / "many").mkdir()
    for number in range(5):
        (source / f"{number}.md").write_text(f"Note {number} about Redis")
    assert folders.import_folder(ws, str(source)).added == 5
    assert ws.index_file.open().db.execute("SELECT notes FROM state").fetchone() == (5,)
    assert check.check(ws, repair=False)["ok"]
