"""What a release stored opens whole in this one. The fixtures are never regenerated."""

import json
import shutil

import pytest

from sayou_core.sync import bundle, connection, syncing
from sayou_core.system import projects
from sayou_core.workspace import check as checking
from sayou_core.workspace import search as finding
from sayou_core.workspace import versions
from sayou_core.workspace import write as writing
from tests.promises.format1 import FOLDER, everything
from tests.support.drive import serving


@pytest.mark.parametrize("source", ["store", "bundle", "drive"])
def test_format_1_opens_whole(source, ws, store, files, tmp_path, monkeypatch):
    expected = json.loads((FOLDER / "expected.json").read_bytes())
    monkeypatch.setenv("SAYOU_API_KEY", expected.pop("key"))
    if source == "store":
        store.mkdir(parents=True)
        shutil.copy(FOLDER / "history.db", store)
    elif source == "bundle":
        bundle.take(ws, str(FOLDER / "notes.bundle"))
    else:
        shutil.copytree(FOLDER / "drive", tmp_path / "server/drive")
        with serving(tmp_path / "server") as drive:
            connection.save(ws.settings, connection.Connection(drive.url))
            syncing.sync(ws)

    assert everything(ws) == expected
    assert (files / "logo.png").read_bytes() == bytes(range(256))
    assert versions.history(ws, "plans/été 東京.md")["total"] == 2
    recalled = finding.recall(ws, "queues")["context"]
    assert "NATS" in recalled and "Redis" not in recalled
    assert writing.write(ws, "cart.md", "More.", append=True)["version_number"] == 2
    assert checking.check(ws, repair=False)["problems"] == []


def test_a_pause_outlasts_an_update():
    assert projects.Registry(str(FOLDER)).is_paused("shop")
