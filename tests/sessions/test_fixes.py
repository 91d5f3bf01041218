"""A fix comes back with its error, and with no other. The errors are real programs' output."""

import os
import shutil
import subprocess
import sys

import pytest

from sayou_core.capture import commands, signatures
from sayou_core.capture.events import Command, Edit, Reply
from sayou_core.sessions.notes import fixes
from tests.support.capture import captured
from tests.support.machine import files_holding, require

_ENV = dict(os.environ, HOME=os.path.expanduser("~"), PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
_CARGO = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
_PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]

# The command, the file, a source that fails, and one that fails otherwise.
CASES = {
    "pytest-assertion": (
        _PYTEST, "test_a.py", "def test_split():\n assert 333 == 334",
        "def test_other():\n assert 333 == 334",
    ),
    "pytest-import": (_PYTEST, "test_a.py", "import no_tzdata", "import no_yaml"),
    "python": (
        [sys.executable, "a.py"], "a.py", "import os\nopen(os.path.abspath('tax.csv'))",
        "import os\nopen(os.path.abspath('vat.csv'))",
    ),
    "python-assert": ([sys.executable, "a.py"], "a.py", "assert 1 > 2", "assert [] or {}"),
    "python-syntax": ([sys.executable, "a.py"], "a.py", "total = = 1", "import import"),
    "node-module": (["node", "a.js"], "a.js", "require('no-pad')", "require('no-trim')"),
    "node-type": (["node", "a.js"], "a.js", "let a; a.total", "let a; a.items"),
    "node-assert": (
        ["node", "a.js"], "a.js", "require('assert').strictEqual(333, 334)",
        "require('assert').strictEqual('a', null)",
    ),
    "gcc": (["gcc", "a.c"], "a.c", "int main() { return total; }", "int main() { return tax; }"),
    "gcc-link": (
        ["gcc", "a.c"], "a.c", "int total(); int main() { return total(); }",
        "int tax(); int main() { return tax(); }",
    ),
    "cargo": (
        ["cargo", "check", "--offline"], "src/main.rs", 'fn main() { let _a: i32 = "a"; }',
        "fn main() { let _a: bool = 1.5; }",
    ),
    "cargo-test": (
        ["cargo", "test", "--offline"], "src/lib.rs", "#[test] fn split() { assert_eq!(3, 4); }",
        "#[test] fn split() { assert_eq!(1, 0); }",
    ),
}  # fmt: skip


def failure(folder, command, name, source):
    require(shutil.which(command[0]), f"{command[0]} is not installed")
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(source + "\n")
    (folder / "Cargo.toml").write_text(_CARGO)
    done = subprocess.run(
        command, cwd=folder, env=_ENV, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
    )
    assert done.returncode
    return done.stdout.decode()


@pytest.mark.parametrize("case", CASES)
def test_real_errors_are_known_again_and_told_apart(case, tmp_path):
    command, name, source, other = CASES[case]
    first = signatures.of(failure(tmp_path / "one", command, name, source))
    moved = signatures.of(failure(tmp_path / "two/deep", command, name, "\n" * 17 + source))
    different = signatures.of(failure(tmp_path / "three", command, name, other))
    assert first == moved != []
    assert different
    assert not set(first) & set(different)


@pytest.mark.parametrize(
    ("one", "same", "other"),
    [
        (
            "src/a.ts(3,7): error TS2304: Cannot find name 'total'.",
            "lib/b.ts:41:2 - error TS2304: Cannot find name 'total'.\n\nFound 1 error.",
            "src/a.ts(3,7): error TS2304: Cannot find name 'tax'.",
        ),
        (
            "2026-03-02T09:15:01Z ERROR lock held by pid 411 for 3.2s",
            "2026-04-11T17:00:59Z ERROR lock held by pid 90210 for 17s",
            "2026-03-02T09:15:01Z ERROR disk quota reached",
        ),
        (
            "HTTPError: 404 for /a/users",
            "HTTPError: 404 for /a/users",
            "HTTPError: 500 for /a/users",
        ),
        (
            "bash: line 1: pnpm: command not found",
            "/bin/bash: line 7: pnpm: command not found",
            "bash: line 1: yarn: command not found",
        ),
        (
            "TypeError: <Cart object at 0x7f3a2c1b9d50> in /tmp/tmpab12cd_x/a.py",
            "TypeError: <Cart object at 0x7f99e0000a10> in C:\\Temp\\tmpzz99yy88\\a.py",
            "TypeError: <Item object at 0x7f3a2c1b9d50> in /tmp/tmpab12cd_x/a.py",
        ),
    ],
)
def test_what_varies_between_runs_does_not_count(one, same, other):
    assert signatures.of(one) == signatures.of(same) != []
    assert not set(signatures.of(one)) & set(signatures.of(other))


@pytest.mark.parametrize(
    "output",
    [
        "", "oops", "Error", "2 failed in 0.31s", "make: *** [Makefile:3: test] Error 1",
        "error Command failed with exit code 1.", "Process exited with status 3",
        "Command timed out after 2m 0.0s",
    ],
)  # fmt: skip
def test_a_failure_that_names_no_cause_has_no_signature(output):
    assert signatures.of(output) == []


def played(*steps):
    """`!` fails, with the error after `#`; `+` edits; anything else passes."""
    events = []
    for step in steps:
        text, _, error = step.lstrip("!+").partition(" # ")
        if step[0] == "!":
            events.append(Command(1, text, "failed", signatures=(error or "E",)))
        else:
            events.append(Edit(1, text) if step[0] == "+" else Command(1, text))
    return [(f["errors"], f["files"] + f["ran"]) for f in fixes.absorb(fixes.empty(), events)]


@pytest.mark.parametrize(
    "steps",
    [
        ["!pytest", "pytest"],
        ["!pytest -x", "sleep 5 && timeout 60 pytest -vv --tb=short 2>&1 | tail -5"],
        ["!pytest", "ruff check .", "pytest a.py", "git commit -am x", "pytest"],
        ["!cargo test", "RUST_BACKTRACE=1 cargo test -- --nocapture"],
        ["!pytest", "pytest", "+a.py", "pytest"],
        ["+a.py", "!npm install", "!npm install", "npm install"],
        ["!pytest", "+a.py", "pytest a.py"],
        ["!make deploy", "+a.py", "make"],
    ],
)
def test_these_are_not_fixes(steps):
    assert played(*steps) == []


@pytest.mark.parametrize(
    ("steps", "done"),
    [
        (["!pytest a.py", "+a.py", "!pytest a.py", "+b.py", "pytest"], ["a.py", "b.py"]),
        (["!pytest", "pip install pytest-mock", "pytest"], ["pip install pytest-mock"]),
        (["!ruff check .", "ruff check --fix a.py", "ruff check ."], None),
        (["!pytest", "pip install tzdata && pytest"], []),
        (["!pytest", "TZ=UTC pytest"], []),
        (["!pytest", "python -m pytest"], []),
        (["!gcc a.c", "gcc a.c -lm"], []),
    ],
)
def test_these_are(steps, done):
    assert played(*steps) == [(["E"], [steps[1]] if done is None else done)]


def test_an_error_behind_another_has_its_own_fix():
    found = played("!make # A", "+a.c", "!make # B", "+b.c", "make")
    assert found == [(["A"], ["a.c", "b.c"]), (["B"], ["b.c"])]


def test_a_fix_returns_in_a_later_session(new_session, repo, tmp_path, home, sayou):
    command, name, source, other = CASES["gcc"]
    first = new_session()
    error = failure(repo, command, name, source)
    assert first.run("TOKEN=fake-pw-123 gcc a.c", error, 1) == ""
    first.edit("a.c", "int total; " + source)
    first.run("TOKEN=fake-pw-123 gcc a.c")
    new_session().start()  # folds the first session before its reply
    first.reply("I tidied the README. " * 60 + "total was undeclared. It moved out of the header.")
    assert first.run("gcc a.c", error, 1) == ""

    later = new_session()
    assert "/fixes/" not in later.start()
    assert later.run("gcc a.c", failure(repo, command, name, other), 1) == ""
    assert later.run("gcc a.c", "", 1) == ""
    again = failure(repo / "lib", ["gcc", "b.c"], "b.c", "\n\n\n" + source)
    told = later.run("make", again, 2)
    for expected in ("<sayou-memory>", "Changed `a.c`", "It moved out of the header."):
        assert expected in told
    assert later.run("make", again, 2) == ""
    assert "fixed error: 'total' undeclared" in sayou("why").stdout
    assert "Changed `a.c`" in new_session().run("gcc b.c 2>&1 | tail", again + "1 error\n")
    assert new_session(tmp_path).run("make", again, 2) == ""
    assert files_holding(home, "fake-pw-123") == []
    sayou("forget", "--session", first.id, "--yes")
    assert new_session().run("make", again, 2) == ""


def test_a_compilers_error_behind_a_pipe_is_a_failure(tmp_path):
    error = failure(tmp_path, *CASES["gcc"][:3])
    assert commands.hidden_outcome("gcc a.c 2>&1 | head", error) == "failed"
    tsc = "a.ts(1,17): error TS2304: Cannot find name 'total'."  # all that tsc 7 prints to a pipe
    assert commands.hidden_outcome("npx tsc --noEmit | head -20", tsc) == "failed"
    assert commands.hidden_outcome("gcc a.c 2>&1 | tail", "a.c:1:5: warning: unused") == "ok"


def test_colours_do_not_make_another_error(tmp_path):
    _, name, source, _ = CASES["gcc"]
    found = []
    for colour in ("never", "always"):
        error = failure(tmp_path, ["gcc", f"-fdiagnostics-color={colour}", name], name, source)
        call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "error": error}
        (event,) = captured(call | {"hook_event_name": "PostToolUseFailure"}, tmp_path)
        found.append(event.signatures)
    assert found[0] == found[1] != ()


def test_an_explanation_leaves_out_the_closing_question():
    failed = Command(1, "make", "failed", signatures=("E",))
    passed = Command(1, "make")
    reply = Reply(1, "The header was missing.\n\nWant me to commit this?")
    (fix,) = fixes.absorb(fixes.empty(), [failed, Edit(1, "a.c"), passed, reply])
    assert fix["explanation"] == "The header was missing."
