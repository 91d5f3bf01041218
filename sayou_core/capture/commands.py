"""What a shell command was for, and how it ended."""

from __future__ import annotations

import re

from sayou_core.text.tokens import one_line

_LOOKS = frozenset(
    """
    ls ll la dir pwd cd cat head tail less more wc nl grep egrep rg ag find fd tree stat file du df
    which whereis type echo printf env printenv date whoami uname ps sort uniq cut tr diff cmp awk
    sed jq basename dirname realpath sleep true clear test [ xxd od column sayou
    """.split()
)
_GIT_LOOKS = frozenset(
    "status log diff show blame grep ls-files rev-parse describe shortlog reflog --version".split()
)
_WRAPPERS = frozenset("sudo time timeout env uv poetry run npx python python3 -m".split())
_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*\""""
_HARMLESS_REDIRECT = r"\d?>&\d|[\d&]?>\s*/dev/null"

# The closing lines of test runners and compilers when something failed.
_FAILURE = (
    r"(?m)\b[1-9]\d* (?:failed|failing|errors?|failures?)\b|^FAIL|^error(?:\[\w+\])?:"
    r"|^\w*Error: |^make.*\*\*\*|^npm (?:ERR!|error)|^\S+[\d)]: (?:fatal )?error[ :]"
)
_SUCCESS = r"(?im)\b\d+ pass(?:ed|ing)\b|^ok\b|success|no issues"
_CHECKS = r"test|build|lint|check|\b(?:jest|rspec|mypy|tsc|make|cargo|gcc|python3?|node)\b"
_INFORMATIONAL = frozenset("--version --help -h --collect-only --co --list --dry-run".split())
_CHECK_NAME = r"test|lint|check|jest|rspec|mypy|tsc"
_MENDING = frozenset("--fix --write --snapshot-update --updateSnapshot".split())
_BOOKKEEPING = (["git", "add"], ["git", "commit"], ["git", "push"])
_IDLE_WORD = (
    r"-[vq]+|--(?:verbose|quiet|debug)|\d+s?|time(?:out)?|env|\w*(?:TRACE|DEBUG|LOG|COLOR)\w*=.*"
)
_EVERYTHING = (".", "./", "./...")
_ERROR_LINE = r"(?i)error|exception|fail|fatal|panic|denied|not found|no such|assert|^E  "


def without_files(command: str) -> str:
    """`command` without here-documents and redirected `echo`s, which hold the contents of files."""
    if "<<" in command:
        heredoc = r"""(?ms)((?<!<)<<-? *\\?['"]?([A-Za-z_]\w*)['"]?[^\n]*)\n.*?(?:^\t*\2$|\Z)"""
        command = re.sub(heredoc, r"\1 …", command)
    if "echo" in command or "printf" in command:
        text = rf"""(?:{_QUOTED}|[^'"\n;&|>])+"""
        command = re.sub(rf"\b(echo|printf) {text}(?=>>? *[^&\s]|\| *tee )", r"\1 … ", command)
    return command


def only_looks(command: str) -> bool:
    """True if it reads and changes nothing, like `ls` or `git status | head`."""
    bare = re.sub(_HARMLESS_REDIRECT, "", re.sub(_QUOTED, _placeholder, command))
    return ">" not in bare and all(_looks(step.split()) for step in re.split(r"[;&|\n]+", bare))


def hidden_outcome(command: str, output: str) -> str:
    """How a command that exited with 0 ended. In `pytest | tail`, that 0 is tail's."""
    bare = re.sub(_QUOTED, "_", command)
    if not re.search(r"[|;]", bare) or not re.search(_CHECKS, bare):
        return "ok"
    if re.search(_FAILURE, output[-1500:]):
        return "failed"
    is_cut = re.search(r"\| *(?:head|grep)\b", bare) and output.count("\n") > 2
    return "unknown" if is_cut and not re.search(_SUCCESS, output[-1500:]) else "ok"


def excerpt(output: str) -> str:
    """The few lines of a failure's output that say what went wrong."""
    lines = [line.strip() for line in output.split("\n") if line.strip(" \t=-_^~")]
    pattern = re.compile(_ERROR_LINE)
    telling = [line for line in lines if pattern.search(line[:300]) and line[0] not in "=_>"]
    telling = list(dict.fromkeys(telling))
    # Compilers put the cause first; test runners and tracebacks put it last.
    chosen = telling[:1] + telling[1:][-2:] or lines[-2:]
    return one_line(" | ".join(one_line(line, 160) for line in chosen), 320)


def settles(passed: str, failed: str) -> bool:
    """Whether a pass ends a failure. `pytest` settles `pytest a.py`, but not the reverse."""
    runs, needed = _targets(passed), _targets(failed)
    if passed == failed or not needed:
        return passed == failed
    folders = {re.split(r"\s*(?:&&|;)", c)[0] for c in (passed, failed) if c.startswith("cd ")}
    if len(folders) > 1 or _INFORMATIONAL & set(passed.split()):
        return False
    return any(_includes(run, needed[-1]) for run in runs)


def is_work(command: str, failed: str) -> bool:
    """Whether running it could mend what `failed` met, as another check or a commit cannot."""
    if _MENDING & set(command.split()):
        return True
    is_git = any(target[0] == "git" for target in _targets(failed))
    return any(
        not (_is_check(target) or (target[:2] in _BOOKKEEPING and not is_git))
        for target in _targets(command)
    ) and not _INFORMATIONAL & set(command.split())


def differs(passed: str, failed: str) -> bool:
    """Whether it is more than a retry: with a variable, a library, or a step before it."""
    known = set(failed.split())
    for step in re.split(r"&&|\|\||;", re.sub(_HARMLESS_REDIRECT, "", passed)):
        words, targets = step.partition("|")[0].split(), _targets(step)
        if not targets or (not settles(step.strip(), failed) and not is_work(step, failed)):
            continue
        if _is_check(targets[0]) and not _MENDING & set(words):
            # How a check is started can matter. How much it runs and prints does not.
            words = words[: next((n for n, w in enumerate(words) if targets[0][0] in w), 0) + 1]
        if any(word not in known and not re.fullmatch(_IDLE_WORD, word) for word in words):
            return True
    return False


def _is_check(target: list[str]) -> bool:
    """The program is one (`pytest`), or its subcommand is (`go test`, `npm run test:unit`)."""
    subcommand = target[1] if target[1:] else ""
    is_named = re.fullmatch(rf"(?:type)?(?:{_CHECK_NAME})s?(?::\w+)?|clippy|vet", subcommand)
    return bool(is_named or re.search(_CHECK_NAME, target[0]))


def _targets(command: str) -> list[list[str]]:
    """Each program that it runs, with its operands: `cd a && pytest -x b | tail` is pytest b."""
    found = []
    bare = re.sub(_QUOTED, lambda quoted: re.sub(r"[\s;&|'\"]", "", quoted[0]), command)
    for step in re.split(r"&&|\|\||[;\n]", re.sub(_HARMLESS_REDIRECT, "", bare)):
        words = step.partition("|")[0].split()
        while len(words) > 1 and (
            _program(words[0]) in _WRAPPERS or "=" in words[0] or words[0].isdigit()
        ):
            del words[0]
        if not _looks(words):
            operands = [w for w in words[1:] if not (w[0] == "-" or w.isdigit() or w == "run")]
            found.append([_program(words[0]), *operands])
    return found


def _includes(run: list[str], other: list[str]) -> bool:
    if run[0] != other[0]:
        return False
    if run[0] in ("git", "gh"):
        return run[:2] == other[:2]  # a push that went through, however it was put
    names_check = re.compile(_CHECK_NAME).search
    # The check is the program (`pytest`) or its subcommand (`go test`); the rest is what it covers.
    size = 1 if names_check(run[0]) else 2
    if run[:size] != other[:size] or not names_check(" ".join(run[:size])):
        return run == other  # `make` passing says nothing of `make deploy`
    ours, theirs = run[size:], other[size:]
    if not ours or ours[0] in _EVERYTHING:
        return True
    places = tuple(f"{word.rstrip('/')}{end}" for word in ours for end in ("/", "::"))
    return bool(theirs) and all(word in ours or word.startswith(places) for word in theirs)


def _placeholder(quoted: re.Match[str]) -> str:
    return "sayou" if quoted[0][:-1].endswith("/sayou") else "_"


def _program(word: str) -> str:
    return word.strip("(){}").rpartition("/")[2]


def _looks(words: list[str]) -> bool:
    if not words or words[0].startswith("#"):
        return True
    program = _program(words[0])
    if program == "git":
        rest = words[3:] if words[1:2] == ["-C"] else [w for w in words[1:] if w != "--no-pager"]
        if rest[:1] in (["branch"], ["remote"], ["tag"]):
            return all(word in ("-a", "-v", "-vv", "-l", "--show-current") for word in rest[1:])
        return not rest or rest[0] in _GIT_LOOKS
    if program == "env":
        return len(words) == 1
    edits = program == "sed" and any(word.startswith(("-i", "--in-place")) for word in words)
    return program in _LOOKS and not edits and not {"-delete", "-exec"} & set(words)
