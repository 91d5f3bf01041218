"""The real clients, set up only by `sayou init`, share what they learn with each other."""

import json
import os
from pathlib import Path

import pytest

from tests.hosts.conftest import PROGRAM
from tests.support.claude_rig import Rig, text, tool
from tests.support.machine import files_holding, processes_under, wait_for
from tests.support.other_clients import Codex, Gemini, ModelAPI, OpenCode, program
from tests.support.sayou_command import Command

ASK = "Fix the rounding of the cart total. <private>canary7</private>"
FAIL = "sh check.sh"
CHECK = "[ -e split.py ] || { echo 'AssertionError: lost a cent in the split of a total'; exit 3; }"
REPLY = "Totals use integer cents now, but one cent is lost in a three-way split."
PATCH = (
    "*** Begin Patch\n*** Add File: cart.py\n+a = 1\n*** Add File: tax.py\n+b = 1\n*** End Patch\n"
)


@pytest.fixture
def api(tmp_path):
    with ModelAPI() as running:
        yield running
    wait_for(lambda: not processes_under(tmp_path))


@pytest.fixture
def person(tmp_path):
    return tmp_path / "user"


@pytest.fixture
def sayou(repo, person, home):
    """Only this command has SAYOU_HOME, so the clients must get it from their config files."""
    (repo / "check.sh").write_text(CHECK)
    env = {"HOME": str(person), "SAYOU_HOME": str(home), "PATH": os.defpath}
    return Command(PROGRAM, repo, env | {"CLAUDE_CONFIG_DIR": str(person / ".claude")})


@pytest.fixture
def claude(person, api):
    return Rig(Path(os.path.realpath(program("claude"))), person, api)


def host_status(sayou, name):
    return next(host for host in sayou.json("status")["hosts"] if host["host"] == name)


def check_note(note, home):
    assert all(part in note for part in ("cart.py", REPLY, "exit 3", "lost a cent"))
    assert not files_holding(home, "canary7")


def test_codex_is_remembered_in_claude_code(sayou, claude, person, api, repo, home, session_notes):
    codex = Codex(person, api)
    codex.configure()
    assert "/hooks" in sayou("init", "--codex", "--claude").stdout
    assert "not trusted" in host_status(sayou, "codex")["problems"][0]
    with open(person / ".codex/config.toml", "a", encoding="utf-8") as config:
        # The scripted model calls a tool at once, so Codex must wait for the server to start.
        config.write("required = true\nstartup_timeout_sec = 120\n")
    codex.trust_hooks()

    script = [tool("apply_patch", patch=PATCH), tool("exec_command", cmd=FAIL)]
    saw = codex.prompt(ASK, repo, [*script, tool("mcp__sayou.workspace_list"), text(REPLY)])
    assert "This project's folder" in saw
    assert "save/SKILL.md" in saw
    assert "warning: " not in codex.output and "Failed" not in codex.output
    (note,) = session_notes()
    check_note(note, home)
    assert "tax.py" in note
    found = host_status(sayou, "codex")
    assert found["state"] == "ready" and found["last_session"]

    script = [
        tool("Bash", command=FAIL),
        tool("Write", file_path=str(repo / "split.py"), content=""),
        tool("Bash", command=FAIL),
        text("Refunds are next."),
    ]
    later = claude.prompt("Give out the remainder.", repo, script, allow=["Write", "Bash"])
    (repo / "split.py").rename(repo / "elsewhere.py")
    assert REPLY in later.model_saw()
    assert later.init["mcp_servers"][0]["name"] == "sayou"
    assert {"ws", "save", "recall"} <= set(later.init["slash_commands"])
    script = [tool("exec_command", cmd=FAIL), text("OK")]
    saw = json.loads(codex.prompt("Carry on with the work.", repo, script))["input"]
    assert "Refunds are next" in json.dumps(saw)
    assert "Then `sh check.sh` passed" in json.dumps(saw), "the fix comes with the failure"

    sayou.at(SAYOU_HOME=str(person / "other"))("init", "--codex")
    assert "not trusted" in host_status(sayou, "codex")["problems"][-1]
    sayou("init", "--codex")
    assert host_status(sayou, "codex")["state"] == "ready"

    sayou("uninstall")
    assert "sayou" not in codex.cli("mcp", "list").replace(str(person), "")
    assert "No MCP servers" in claude.cli("mcp", "list").stdout


def test_gemini_is_briefed_and_remembered(sayou, claude, person, api, repo, home, session_notes):
    gemini = Gemini(person, api)
    gemini.configure()
    sayou("init", "--gemini", "--claude")
    sayou("file", "write", "preferences/style.md", "Indent with seven spaces.")
    script = [
        tool("write_file", file_path="cart.py", content="a = 1\n"),
        tool("replace", file_path="absent.py", old_string="a", new_string="b", instruction="c"),
        tool("run_shell_command", command=FAIL),
        tool("mcp_sayou_workspace_list", path="preferences"),
    ]
    saw = gemini.prompt(ASK, repo, [*script, text(REPLY)])
    assert "seven spaces" in saw and "kept in sayou for later sessions" in saw
    assert "style.md" in json.dumps(json.loads(saw)["contents"][-1])
    (note,) = session_notes()
    check_note(note, home)
    assert "seven spaces" not in note and "absent.py" not in note
    assert REPLY in claude.prompt("What was left to do?", repo).model_saw()


def test_opencode_has_the_tools_and_skills(sayou, person, api, repo):
    opencode = OpenCode(person, api)
    opencode.configure()
    sayou("init", "--opencode")
    sayou("file", "write", "queues.md", "We chose Redis for queues.")
    saw = opencode.prompt("Hello", repo, [tool("sayou_memory_recall", query="queues"), text("OK")])
    assert "We chose Redis" in saw and "kept in sayou for later sessions" in saw


def test_the_plugin_is_never_doubled(sayou, claude, clone, repo, session_notes):
    sayou("init", "--claude")
    sayou("file", "write", "preferences/style.md", "Indent with seven spaces.")
    claude.add_marketplace(clone)
    claude.install("sayou@sayou")
    # Point the plugin's hooks at this Python, so that the test need not wait for an install.
    data = claude.config_dir / "plugins/data/sayou-sayou"
    data.mkdir(parents=True, exist_ok=True)
    (data / "python").write_text(f"{Path(PROGRAM).with_name('python')}\n")
    env = {"SAYOU_HOME": sayou.env["SAYOU_HOME"]}
    run = claude.prompt(ASK, repo, [text(REPLY)], args=["--strict-mcp-config"], env=env)
    assert run.model_saw().count("seven spaces") == 1
    assert session_notes()[0].count("**Reply:**") == 1

    assert "The plugin is enabled" in sayou("init", "--claude").stdout
    assert "hooks" not in json.loads((claude.config_dir / "settings.json").read_bytes())
    assert "mcpServers" not in json.loads((claude.config_dir / ".claude.json").read_bytes())
    assert not (claude.config_dir / "skills/save").exists()
    assert host_status(sayou, "claude")["state"] == "plugin"
