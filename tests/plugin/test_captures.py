"""What a note keeps of a session in the real client, live and from its transcript."""

import json
import re
from pathlib import Path

import pytest

from examples.session import HOOKS, PLUGIN
from tests.support.claude_rig import text, tool
from tests.support.machine import files_holding
from tests.support.notes import head_of

ASKED = "Fix the paging of the orders list"
CAUSE = "The cursor skips rows whose timestamps are equal, so paging must order by id as well."
REPORT = "Only the export and the orders list page with OFFSET."
REPLY = "The orders list pages by time and id now, and no row is skipped."


@pytest.fixture
def hooked(rig, env):
    """The client with the plugin's hooks in its settings, which spares the plugin's install."""
    hooks = json.dumps({"hooks": HOOKS}).replace("${CLAUDE_PLUGIN_ROOT}", str(PLUGIN))
    (rig.config_dir / "settings.json").write_text(hooks, encoding="utf-8")
    rig.extra_env = {name: env[name] for name in ("SAYOU_HOME", "CLAUDE_PLUGIN_DATA")}
    rig.extra_env["CLAUDE_CODE_ENABLE_TODO_TOOLS"] = "1"
    return rig


@pytest.fixture
def imported_note(rig, sayou, tmp_path):
    def read():
        other = sayou.at(SAYOU_HOME=str(tmp_path / "other"))
        assert other.json("import", "transcripts", rig.config_dir / "projects")["added"] == 1
        (path,) = Path(other.json("status")["files_dir"]).glob("projects/*/sessions/*.md")
        return path.read_text(encoding="utf-8")

    return read


def comparable(note):
    """A transcript names no commit, and its clock may be a minute on from the hook's."""
    return re.sub(r"(?m)^(commit|date): .*|· \d\d:\d\d", "", note)


def test_a_jobs_report_remark_and_tasks_are_kept_live_and_by_an_import(
    hooked, repo, home, session_notes, imported_note
):
    steps = [
        tool("TaskCreate", subject="Page by id", description="In orders.py"),
        tool("TaskCreate", subject="Backfill the index", description="On the replica"),
        tool("Agent", description="Find OFFSET", prompt="Who pages?", run_in_background=False),
        text(REPORT),  # the subagent's only turn
        text(CAUSE) + tool("Write", file_path=str(repo / "orders.py"), content="canary7\n"),
        tool("TaskUpdate", taskId="1", status="completed"),
        text(REPLY),
    ]
    hooked.prompt(ASKED, repo, steps, allow=["Agent", "Write", "TaskCreate", "TaskUpdate"])

    (note,) = session_notes()
    assert "\nunattended: true\n" in note
    assert f"- Asked: {ASKED}\n- Outcome: {REPLY}\n" in head_of(note)
    assert "- Tasks left: Backfill the index\n" in head_of(note)
    assert "- [x] Page by id\n- [ ] Backfill the index\n" in note
    assert f"**Subagent:** Find OFFSET\n> {REPORT}\n" in note
    assert f"**Noted:** {CAUSE}\n" in note
    assert "Who pages?" not in note
    assert files_holding(home, "canary7") == []
    assert comparable(imported_note()) == comparable(note)


def test_a_turn_that_another_hook_forces_is_not_the_outcome(
    hooked, repo, tmp_path, session_notes, imported_note
):
    block = json.dumps({"decision": "block", "reason": "Save a checkpoint"})
    once = f"[ -e '{tmp_path}/forced' ] || {{ : > '{tmp_path}/forced'; echo '{block}'; }}"
    settings = tmp_path / "other-plugin.json"
    stop = [{"hooks": [{"type": "command", "command": once}]}]
    settings.write_text(json.dumps({"hooks": {"Stop": stop}}), encoding="utf-8")
    steps = [text(REPLY), text("The checkpoint of this conversation has been saved.")]
    run = hooked.prompt(ASKED, repo, steps, args=["--settings", settings])
    assert "Save a checkpoint" in run.model_saw()

    (note,) = session_notes()
    assert f"- Outcome: {REPLY}\n" in head_of(note)
    assert "checkpoint" not in head_of(note)
    assert "Save a checkpoint" not in note
    assert comparable(imported_note()) == comparable(note)
