"""The examples run, and the parts of a release agree."""

import json
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter

import grimp
import pytest

import sayou
from tests.support.machine import ROOT

EXAMPLES = {
    "demo": "I rejected Decimal",
    "quickstart": "We chose Redis",
    "kv_config": "after it expired: False",
    "version_control": "+Ship in April.",
    "file_operations": "still links to archive/roadmap.md",
    "multi_agent": "is at version 4, not 3",
    "research_agent": "cites research/postgres.md",
}


def run(*arguments):
    return subprocess.check_output([sys.executable, *arguments], cwd=ROOT, encoding="utf-8")


@pytest.mark.parametrize(("name", "expected"), EXAMPLES.items())
def test_examples(name, expected, home):
    assert expected in run("-m", f"examples.{name}")
    assert not home.exists()


def test_the_plugin_has_the_cores_version():
    assert json.loads((ROOT / "plugin.json").read_bytes())["version"] == sayou.__version__


def test_the_extra_all_is_all_the_others():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"][
        "optional-dependencies"
    ]
    assert set(extras.pop("all")) == set().union(*extras.values())


def test_no_imports_form_a_circle():
    """Imports inside functions and under TYPE_CHECKING count too."""
    graph = grimp.build_graph("sayou", "sayou_core", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) > 200
