"""The examples run, the docs are complete, and the floors hold."""

import ast
import inspect
import json
import re
import subprocess
import sys

import click
import pytest

import sayou
from sayou_core.cli.app import sayou as command_line
from sayou_core.mcp import manifest
from sayou_core.system import settings
from sayou_core.workspace import querying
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
FLOORS = ["errors", "text", "system", "store", "search", "workspace", "sync"]
FLOORS += ["sessions", "exchange hosts"]


def doc(name):
    return (ROOT / name).read_text(encoding="utf-8")


def manual():
    return "\n".join(doc(page) for page in ROOT.glob("docs/*.md"))


def run(*arguments):
    return subprocess.check_output([sys.executable, *arguments], cwd=ROOT, encoding="utf-8")


@pytest.mark.parametrize(("name", "expected"), EXAMPLES.items())
def test_examples(name, expected, home):
    assert expected in run("-m", f"examples.{name}")
    assert not home.exists()


def test_the_readmes_program_runs():
    (program,) = re.findall(r"(?s)```python\n(.*?)```", doc("README.md"))
    assert "We chose Redis" in run("-c", program)


def commands(command, name):
    if not isinstance(command, click.Group) or command.invoke_without_command:
        yield name, command
    if not isinstance(command, click.Group):
        return
    context = click.Context(command)
    for child in command.list_commands(context):
        yield from commands(command.get_command(context, child), f"{name} {child}")


def test_every_command_and_flag_is_documented():
    text = manual()
    for name, command in commands(command_line, "sayou"):
        flags = [p.opts for p in command.params if isinstance(p, click.Option)]
        assert f"`{name}" in text
        assert [
            opts for opts in flags if not any(f"{opt}" in text for opt in opts if opt[1] == "-")
        ] == []
    assert [view for view in querying.VIEWS if f"| `{view}` |" not in text] == []


def test_every_tool_method_and_setting_is_documented():
    rows = dict(re.findall(r"(?m)^\| `(\w+)` \|(.*)", doc("docs/mcp.md")))
    for tool in manifest.ALL_TOOLS:
        assert [a for a in tool["inputSchema"]["properties"] if a not in rows[tool["name"]]] == []
    methods = [name for name, _ in inspect.getmembers(sayou.Workspace) if name[0] != "_"]
    assert [name for name in methods if f"`{name}(" not in doc("docs/library.md")] == []
    assert [v for v in settings.VARIABLES.values() if v not in doc("docs/settings.md")] == []


def test_the_plugin_has_the_cores_version():
    assert json.loads(doc("plugin.json"))["version"] == sayou.__version__


def test_a_floor_imports_only_from_below():
    level = {name: height for height, floor in enumerate(FLOORS) for name in floor.split()}
    for name, height in level.items():
        for file in ROOT.glob(f"sayou_core/{name}/*.py"):
            nodes = ast.walk(ast.parse(file.read_bytes()))
            modules = [n.module.split(".") for n in nodes if isinstance(n, ast.ImportFrom)]
            used = {module[1] for module in modules if module[0] == "sayou_core"} - {name}
            assert [other for other in used if level.get(other, 99) >= height] == [], file
