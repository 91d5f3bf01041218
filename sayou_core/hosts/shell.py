"""Putting the `sayou` command on the user's PATH."""

from __future__ import annotations

import os
import shutil
import sys

import platformdirs

from sayou_core.errors import AlreadyExistsError, InvalidInputError
from sayou_core.hosts import folders
from sayou_core.hosts.plan import Plan, read_current
from sayou_core.hosts.receipts import LINK, PROFILE, Receipts, digest
from sayou_core.system import disk

NAME = "path"
_POSIX = 'export PATH="{folder}:$PATH"'
_FISH = 'set -gx PATH "{folder}" $PATH'


def behind_our_link(receipts: Receipts, command: str) -> str:
    """Resolve `command` if it is our link, so that hosts keep working when the link is removed."""
    links = {r.path: r.added for r in receipts.of(NAME).values() if r.kind == LINK}
    return links[command] if command in links and os.path.islink(command) else command


def install(plan: Plan, command: str) -> None:
    if sys.platform == "win32":
        raise InvalidInputError(
            f"Add {os.path.dirname(command)} to Path, under Environment Variables in Settings."
        )
    searched = [os.path.realpath(folder) for folder in os.get_exec_path()]
    try:
        usual = platformdirs.user_bin_dir()
    except RuntimeError:
        raise InvalidInputError("This account has no home folder. Set HOME to one.") from None
    candidates = (usual, folders.absolute("~/bin"))
    folder = next((each for each in candidates if os.path.realpath(each) in searched), usual)
    link = os.path.join(folder, "sayou")
    before, receipt = read_current(LINK, link), plan.receipt_for(LINK, link)
    if os.path.realpath(link) == os.path.realpath(command) and before is not None:
        plan.write(receipt, "link", before, before)
    elif before is None or digest(before) == receipt.written:
        receipt.added = command
        plan.write(receipt, "link", before, os.fsencode(command))
    else:
        raise AlreadyExistsError(
            f"{link} is another program, perhaps an older sayou. Remove it and try again."
        )

    if os.path.realpath(folder) not in searched:
        _extend_path(plan, folder)
    elif (first := shutil.which("sayou")) and (
        searched.index(os.path.realpath(os.path.dirname(first)))
        < searched.index(os.path.realpath(folder))
        and os.path.realpath(first) != os.path.realpath(command)
    ):
        plan.notes.append(f"{first} comes earlier on PATH, and hides this one. Remove it.")


def _extend_path(plan: Plan, folder: str) -> None:
    path, template = _profile()
    portable = f"$HOME/{os.path.relpath(folder, folders.absolute('~'))}"
    line = f"{template.format(folder=portable)}  # Added by `sayou init --path`\n"
    before, receipt = disk.read(path), plan.receipt_for(PROFILE, path)
    after = before or b""
    if line.encode() not in after:
        receipt.added = line
        if after and not after.endswith(b"\n"):
            after += b"\n"
        after += line.encode()
    plan.write(receipt, "profile", before, after)
    plan.notes.append("Open a new terminal to use it.")


def _profile() -> tuple[str, str]:
    """The start-up file of the user's shell, and that shell's line for extending PATH."""
    shell, user = os.path.basename(os.environ.get("SHELL", "")), os.path.expanduser("~")
    if shell == "fish":
        return os.path.join(folders.xdg_config(), "fish", "conf.d", "sayou.fish"), _FISH
    if shell == "zsh":
        return os.path.join(os.environ.get("ZDOTDIR") or user, ".zshrc"), _POSIX
    if shell == "bash" and sys.platform != "darwin":
        return os.path.join(user, ".bashrc"), _POSIX
    # A login bash reads only the first of these files that exists. A new one would hide the rest.
    logins = [os.path.join(user, name) for name in (".bash_profile", ".bash_login")]
    found = [path for path in logins if shell == "bash" and os.path.exists(path)]
    return next(iter(found), os.path.join(user, ".profile")), _POSIX
