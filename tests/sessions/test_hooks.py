"""A hook never gets in the way. `Session` fails a test on any exit code but 0."""

import json
import resource
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from examples.session import COMMAND, HOOKS
from sayou_core import hook
from sayou_core.capture import health
from tests.support.machine import git, python


def whole_session(session):
    told = session.start() + session.prompt("Why did we pick Redis for queues?")
    session.edit("web/cart.js")
    session.run("pytest", "boom", exit_code=1)
    session.reply("Redis was already running.")
    session.send("PostCompact", compact_summary="All about Redis.")
    session.end()
    return told


@pytest.mark.parametrize(
    "stdin",
    [b"", b"{", b"[]", b"\xff\xfe", b"[" * 100_000, b'{"hook_event_name": "Stop"}'],
    ids=range(6),
)
def test_garbage_is_logged_and_nothing_else(session, sayou, home, stdin):
    assert session.feed(stdin) == ""
    assert sayou("hook", "--unknown-flag", stdin=stdin).stdout == b""
    assert len((home / "state/hooks.log").read_text().splitlines()) == 2


@pytest.mark.parametrize("value", [None, 7, ["a"], {"command": {}, "file_path": 1}, "\0"])
def test_fields_of_the_wrong_type_are_ignored(session, home, value):
    fields = "prompt tool_input tool_response error last_assistant_message compact_summary source"
    for event in [*hook.TIME_LIMITS, "PreToolUse", "PreCompact"]:
        session.send(event, tool_name="Bash", **dict.fromkeys(fields.split(), value))
    assert not (home / "state/hooks.log").exists()


def test_a_session_id_is_not_a_path(session, tmp_path, session_notes):
    session.id = "../../../escaped"
    whole_session(session)
    assert len(session_notes()) == 1
    assert not list(tmp_path.rglob("escaped*"))


@pytest.mark.parametrize("broken", [{"CLAUDE_PLUGIN_ROOT": "/missing"}, {"PATH": "/missing"}])
def test_a_missing_script_or_python_still_exits_0(env, broken):
    env = env | {"CLAUDE_PLUGIN_DATA": "/missing"} | broken
    done = subprocess.run(
        COMMAND, shell=True, env=env, input=b"{}", capture_output=True, check=False
    )
    assert (done.returncode, done.stdout) == (0, b"")


def test_a_hook_gives_up_on_stdin_that_never_ends(env, home):
    with subprocess.Popen(COMMAND, shell=True, env=env, stdin=subprocess.PIPE) as process:
        assert process.wait(60) == 0
    assert "ran out of time" in (home / "state/hooks.log").read_text()


def test_each_hook_gives_up_before_the_host_would():
    for event, (group,) in HOOKS.items():
        (entry,) = group["hooks"]
        assert (entry["command"], hook.TIME_LIMITS[event] < entry["timeout"]) == (COMMAND, True)


@pytest.mark.parametrize("database", ["history.db", "index.db"])
def test_a_locked_store_delays_the_summary_but_not_recall(new_session, sayou, store, database):
    sayou("file", "write", "redis.md", "We chose Redis for queues.")
    with closing(sqlite3.connect(store / database)) as db:
        db.execute("BEGIN IMMEDIATE")
        assert "We chose Redis" in whole_session(new_session())
    assert "Redis was already running." in new_session().start()


def test_a_full_disk_blocks_nothing(session, new_session, env):
    session.prompt("Rewrite the webhook retries")
    for event in hook.TIME_LIMITS:
        payload = {"hook_event_name": event, "session_id": session.id, "prompt": "Redis queues"}
        subprocess.run(
            COMMAND,
            shell=True,
            input=json.dumps(payload).encode(),
            env=session.env,
            capture_output=True,
            check=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
        )
    assert "Rewrite the webhook retries" in new_session().start()


def test_repeated_failure_warns_once_and_shows_in_status(session, sayou, home):
    session.edit("a.py")
    last_success = sayou.json("status")["last_capture"]
    journal = home / "state/sessions" / session.id / "events.jsonl"
    journal.unlink()
    journal.mkdir()
    for count in range(1, 7):
        session.edit("a.py")
        assert len(session.warnings) == (count >= 3)
    status = sayou.json("status")
    assert status["last_capture"] == last_success
    assert [(f["hook"], f["count"]) for f in status["hook_failures"]] == [("PostToolUse", 6)]
    assert "6 failures in a row" in sayou("status").stdout
    journal.rmdir()
    session.edit("a.py")
    assert sayou.json("status")["hook_failures"] == []


def test_an_unwritable_home_still_warns_once(session, home):
    home.write_text("a file where the folder should be")
    for _ in range(6):
        session.edit("a.py")
    assert len(session.warnings) == 1


def test_the_log_is_bounded(home):
    for n in range(1500):
        health.failed(str(home), "Stop", f"failure {n} " * 50)
    assert sum(p.stat().st_size for p in home.glob("state/hooks.log*")) < 2.1 * health.MAX_LOG_BYTES


@pytest.mark.parametrize("how", ["project", "everywhere", "variable"])
def test_a_pause_stops_every_hook(new_session, sayou, home, tmp_path, how):
    def snapshot():
        return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}

    sayou("file", "write", "preferences/a.md", "We chose Redis for queues.")
    flags = ["--all"] * (how == "everywhere")
    extra = {"SAYOU_DISABLE": "1"} if how == "variable" else {}
    if not extra:
        sayou("pause", *flags)
        assert sayou.json("status")["paused"]
    before = snapshot()
    assert whole_session(new_session(**extra)) == ""
    assert snapshot() == before
    assert bool(new_session(tmp_path, **extra).start()) == (how == "project")
    sayou("resume", *flags)
    assert "We chose Redis" in new_session().start()


def test_the_projects_own_python_files_have_no_effect_and_it_is_left_clean(
    new_session, repo, session_notes, monkeypatch
):
    (repo / "json.py").write_text("raise SystemExit(2)")
    monkeypatch.chdir(repo)
    whole_session(new_session(PYTHONPATH=str(repo)))
    assert len(session_notes()) == 1
    assert git(repo, "status", "--porcelain", "--ignored") == "?? json.py\n"


def test_capture_works_on_python_3_9_before_the_install(new_session, tmp_path, session_notes):
    (tmp_path / "old").mkdir()
    (tmp_path / "old/python3").symlink_to(python("3.9"))
    early = new_session(PATH=str(tmp_path / "old"), CLAUDE_PLUGIN_DATA=str(tmp_path / "empty"))
    assert (whole_session(early), early.warnings, session_notes()) == ("", [], [])
    assert "Left failing: `pytest`" in new_session().start()


def test_parallel_hooks_lose_nothing(new_session, session_notes):
    def work(session, name):
        for n in range(5):
            session.edit(f"{name}_{n}.py")
            session.reply(f"Edited {name} {n}.")

    sessions = [new_session() for _ in range(2)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, sessions * 2, "abcd"))
    new_session().start()
    notes = "".join(session_notes())
    assert [notes.count(f"- Changed `{c}_{n}.py`") for c in "abcd" for n in range(5)] == [1] * 20


@pytest.mark.parametrize(
    ("payload", "unwanted"),
    [
        ({"hook_event_name": "PostToolUse", "tool_name": "Bash"}, "sqlite3 hashlib"),
        ({"hook_event_name": "PostToolUse", "tool_name": "Read"}, "sqlite3 hashlib"),
        ({"hook_event_name": "PostToolUseFailure", "tool_name": "Bash"}, "sqlite3 hashlib"),
        ({"hook_event_name": "UserPromptSubmit", "prompt": "Why Redis queues?"}, "hashlib"),
    ],
    ids=["capture", "read", "failure", "prompt"],
)
def test_frequent_hooks_import_little_and_never_scan(session, sayou, home, payload, unwanted):
    sayou("file", "write", "redis.md", "---\ntype: decision\n---\nWe chose Redis for queues.")
    (home / "config.yaml").write_text("prompt_tokens: 500\n")
    session.start()
    script = """if True:
        import sys
        touched = set()
        watched = ("os.scandir", "subprocess.Popen", "socket.connect")
        sys.addaudithook(lambda event, _: event in watched and touched.add(event))
        from sayou_core import hook
        hook.run()
        print(*sys.modules, *touched, file=sys.stderr)"""
    payload |= {"session_id": session.id, "tool_input": {"command": "make", "file_path": "a.py"}}
    payload |= {"error": "Exit code 1\nKeyError: 'shipping zone'"}
    done = subprocess.run(
        [sys.executable, "-I", "-c", script],
        input=json.dumps(payload),
        env=session.env,
        capture_output=True,
        text=True,
        check=True,
    )
    heavy = f"{unwanted} sayou_core.text.markdown yaml jinja2 click mcp dataclasses threading"
    heavy += " os.scandir subprocess.Popen socket.connect"
    assert set(heavy.split()) & set(done.stderr.split()) == set()
    assert ("We chose Redis" in done.stdout) == ("prompt" in payload)


def test_input_past_the_limit_is_refused(sayou, home):
    sayou("hook", stdin=" " * (32 * 2**20 + 1))
    assert "over 32 MiB" in (home / "state" / "hooks.log").read_text()
