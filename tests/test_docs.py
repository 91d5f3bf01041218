"""The docs are complete, and what they tell people to type works."""

import inspect
import re
import shlex
import shutil
import subprocess
import sys
import textwrap

import click
import pytest

import sayou
from sayou_core.mcp import manifest
from sayou_core.system import settings
from sayou_core.workspace import sql
from tests.exchange.test_transcripts import Past
from tests.promises.surface import commands
from tests.support.machine import ROOT

PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("skills/*/*.md")]
}
MANUAL = "\n".join(text for name, text in PAGES.items() if name.startswith("docs/"))
# These never end, or need a server, and have tests of their own.
_ELSEWHERE = r"^sayou (drive serve|web)|example\.com"


def blocks(text, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", text)


def test_every_command_and_flag_is_documented():
    for name, command in commands():
        if not isinstance(command, click.Group) or command.invoke_without_command:
            flags = [p.opts for p in command.params if isinstance(p, click.Option)]
            assert f"`{name}" in MANUAL
            assert [f for f in flags if not any(o in MANUAL for o in f if o[1] == "-")] == []
    assert [view for view in sql.VIEWS if f"| `{view}` |" not in MANUAL] == []


def test_every_tool_method_and_setting_is_documented():
    rows = dict(re.findall(r"(?m)^\| `(\w+)` \|(.*)", PAGES["docs/mcp.md"]))
    for tool in manifest.ALL_TOOLS:
        assert [a for a in tool["inputSchema"]["properties"] if a not in rows[tool["name"]]] == []
    methods = [name for name, _ in inspect.getmembers(sayou.Workspace) if name[0] != "_"]
    assert [name for name in methods if f"`{name}(" not in PAGES["docs/library.md"]] == []
    assert [v for v in settings.VARIABLES.values() if v not in PAGES["docs/settings.md"]] == []


def test_every_command_that_a_page_or_a_message_names_exists():
    known, wrong = dict(commands()), []
    sources = [path.read_text("utf-8") for path in ROOT.glob("s*/**/*.py")]
    for mention in re.findall(r"`(sayou [a-z-][^`\n]*)`", "\n".join([*PAGES.values(), *sources])):
        name, *words = mention.split()
        while words and isinstance(known[name], click.Group) and words[0].isalpha():
            if not words[0].islower():
                break
            if (name := f"{name} {words.pop(0)}") not in known:
                wrong.append(mention)
                break
        flags = {"--help"}.union(*(p.opts for p in getattr(known.get(name), "params", ())))
        wrong += [mention] * bool(set(re.findall(r"--[a-z-]+[a-z]", mention)) - flags)
    assert wrong == []


def test_every_link_leads_somewhere():
    for name, text in PAGES.items():
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text)
        for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
            target = (ROOT / name).parent / file if file else ROOT / name
            assert target.exists(), (name, file)
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8")) if anchor else [""]
            slugs = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
            assert anchor in slugs, (name, file, anchor)


@pytest.mark.parametrize("page", ["README.md", "docs/library.md"])
def test_the_programs_run(page):
    (program,) = blocks(PAGES[page], "python")
    if "asyncio.run" not in program:
        body = textwrap.indent(program, " ")
        program = f"import asyncio\nasync def main():\n{body}\nasyncio.run(main())"
    subprocess.run([sys.executable, "-W", "error", "-c", program], check=True)


def _typed(text):
    lines = (line for block in blocks(text, "sh") for line in block.splitlines())
    return [line for line in lines if line.startswith("sayou ") and not re.search(_ELSEWHERE, line)]


@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if _typed(text)])
def test_the_commands_run_as_written(page, sayou, tmp_path, repo):
    """In a home that has what the page takes for granted."""
    for path in ("vault/a.md", "shop/shop/cart.py", ".claude/projects/p/memory/a.md"):
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text("Some text.\n")
    (tmp_path / "Dropbox").mkdir()
    Past(tmp_path, repo).prompt("Fix the cart total")
    for name, folder in (("sayou-0.2.2", ".sayou"), ("silo-0.3", ".silo")):
        shutil.copytree(ROOT / "tests/data/stores" / name, tmp_path / folder)
    user, printed = sayou.at(SAYOU_SYNC_AUTO="false"), ""
    if "import amp" in PAGES[page]:
        user("export", "amp", tmp_path / "memory-repo")
    for line in _typed(PAGES[page]):
        words = [re.sub("^~|/path/to", str(tmp_path), word) for word in shlex.split(line, True)]
        if record := re.search(r"\bf-[a-z0-9]{10}\b", printed):  # an id is the user's own
            words = [re.sub(r"^f-\w{10}$", record[0], word) for word in words]
        printed = user(*words[1:]).stdout
