import shutil

import pytest

from tests.support.machine import ROOT


def snapshot(folder):
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def source(tmp_path):
    """A copy of a real store, after `prepare` has had it. It must still be so at the end."""
    watched = {}

    def copy(name, prepare=None, to="source"):
        folder = shutil.copytree(ROOT / "tests/data/stores" / name, tmp_path / to)
        if prepare:
            prepare(folder)
        watched[folder] = snapshot(folder)
        return folder

    yield copy
    assert {folder: snapshot(folder) for folder in watched} == watched
