"""Putting the `sayou` command on the user's PATH."""

from __future__ import annotations

import os
import shutil
import sys

from sayou_core.errors import AlreadyExistsError, InvalidInputError
from sayou_core.hosts import plan as plans
from sayou_core.hosts.plan import Plan
from sayou_core.hosts.receipts import LINK, PROFILE, Ledger, digest
from sayou_core.system import disk

NAME = "path"
_FOLDERS = ("~/.local/bin", "~/bin")
_COMMENT = "# Added by `sayou init --path`"
_POSIX = f'export PATH="$HOME/.local/bin:$PATH"  {_COMMENT}\n'
_FISH = f'set -gx PATH "$HOME/.local/bin" $PATH  {_COMMENT}\n'


def behind_our_link(ledger: Ledger, command: str) -> str:
    """Hosts are given the command itself, so that they do not depend on the link."""
    links = {r.path: r.added for r in ledger.of(NAME).values() if r.kind == LINK}
    return links[command] if command in links and os.path.islink(command) else command


def install(plan: Plan, command: str) -> None:
    if sys.platform == "win32":
        raise InvalidInputError(
            f"Add {os.path.dirname(command)} to Path, under Environment Variables in Settings."
        )
    searched = [os.path.realpath(folder) for folder in os.get_exec_path()]
    folders = [os.path.expanduser(folder) for folder in _FOLDERS]
    folder = next((each for each in folders if os.path.realpath(each) in searched), folders[0])
    link = os.path.join(folder, "sayou")
    before, record = plans.read(LINK, link), plan.record(LINK, link)
    if os.path.realpath(link) == os.path.realpath(command) and before is not None:
        plan.write(record, "link", before, before)
    elif before is None or digest(before) == record.written:
        record.added = command
        plan.write(record, "link", before, os.fsencode(command))
    else:
        raise AlreadyExistsError(
            f"{link} is another program, perhaps an older sayou. Remove it and try again."
        )

    if os.path.realpath(folder) not in searched:
        _extend_path(plan)
    elif (first := shutil.which("sayou")) and (
        searched.index(os.path.realpath(os.path.dirname(first)))
        < searched.index(os.path.realpath(folder))
        and os.path.realpath(first) != os.path.realpath(command)
    ):
        plan.notes.append(f"{first} comes earlier on PATH, and hides this one. Remove it.")


def _extend_path(plan: Plan) -> None:
    path, line = _profile()
    before, record = disk.read(path), plan.record(PROFILE, path)
    after = before or b""
    if line.encode() not in after:
        record.added = line
        after += b"\n" * (after[-1:] not in (b"", b"\n")) + line.encode()
    plan.write(record, "profile", before, after)
    plan.notes.append("Open a new terminal to use it.")


def _profile() -> tuple[str, str]:
    shell, user = os.path.basename(os.environ.get("SHELL", "")), os.path.expanduser("~")
    if shell == "fish":
        config = os.environ.get("XDG_CONFIG_HOME") or os.path.join(user, ".config")
        return os.path.join(config, "fish", "conf.d", "sayou.fish"), _FISH
    if shell == "zsh":
        return os.path.join(os.environ.get("ZDOTDIR") or user, ".zshrc"), _POSIX
    if shell == "bash" and sys.platform != "darwin":
        return os.path.join(user, ".bashrc"), _POSIX
    # A login bash reads only the first that exists, so a new one would hide the others.
    logins = [os.path.join(user, name) for name in (".bash_profile", ".bash_login")]
    found = [path for path in logins if shell == "bash" and os.path.exists(path)]
    return next(iter(found), os.path.join(user, ".profile")), _POSIX
