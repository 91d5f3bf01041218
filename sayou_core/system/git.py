"""The few facts about a git checkout that hooks need, read from its files.

Running `git` would double a hook's time, and could run programs that a repository configures.
"""

from __future__ import annotations

import os
import re

from sayou_core.system import disk


class Checkout:
    def __init__(self, root: str, git_dir: str) -> None:
        self.root = root
        self.git_dir = git_dir
        # Worktrees have a git folder each, and share this one.
        shared = _text(os.path.join(git_dir, "commondir")).strip()
        self.common_dir = os.path.realpath(os.path.join(git_dir, shared))

    @property
    def main_folder(self) -> str:
        """The folder that the repository is known by, the same from any of its worktrees."""
        parent, name = os.path.split(self.common_dir)
        return parent if name.startswith(".") else self.common_dir

    def branch(self) -> str | None:
        _, found, name = _text(os.path.join(self.git_dir, "HEAD")).partition("refs/heads/")
        # A repository in the reftable format keeps only this placeholder in HEAD.
        return name.strip() if found and name.strip() != ".invalid" else None

    def fingerprint(self) -> str | None:
        """Something that stays with this repository when its folder is moved.

        git writes `description` once. Its inode alone would not do: inodes are reused.
        """
        try:
            status = os.stat(os.path.join(self.common_dir, "description"))
        except OSError:
            return None
        return f"{status.st_ino}-{status.st_mtime_ns}"

    def remote_url(self) -> str | None:
        """The URL of `origin`, or else of the first remote."""
        urls: dict[str, str] = {}
        remote = None
        for line in _text(os.path.join(self.common_dir, "config")).split("\n"):
            key, _, value = (part.strip() for part in line.partition("="))
            if key.startswith("["):
                remote = key.split('"')[1] if key.lower().startswith('[remote "') else None
            elif remote and key.lower() == "url" and value:
                urls.setdefault(remote, value.strip('"').replace("\\\\", "\\"))
        return urls.get("origin") or next(iter(urls.values()), None)

    def commits_since(self, moment: float) -> list[tuple[str, str]]:
        """The hash and subject of each commit made here since then, from the reflog."""
        try:
            with open(os.path.join(self.git_dir, "logs", "HEAD"), "rb") as log:
                log.seek(max(os.fstat(log.fileno()).st_size - 8192, 0))
                tail = log.read().decode("utf-8", "replace")
        except OSError:
            return []
        entries = re.findall(r"(?m)^\w+ (\w+) .* (\d+) [-+]\d+\tcommit[^:]*: (.*)", tail)
        return [(sha[:7], subject) for sha, at, subject in entries if int(at) >= int(moment)]


def find(folder: str) -> Checkout | None:
    """The checkout that `folder` is in."""
    folder = os.path.realpath(folder)
    while not (checkout := at(folder)):
        folder, name = os.path.split(folder)
        if not name:
            return None
    return checkout


def at(folder: str) -> Checkout | None:
    """The checkout whose root is `folder`."""
    entry = os.path.join(folder, ".git")
    if os.path.isfile(entry):
        entry = os.path.join(folder, _text(entry).partition("gitdir:")[2].strip())
    return Checkout(folder, entry) if os.path.exists(os.path.join(entry, "HEAD")) else None


def address(url: str) -> str | None:
    """`host/owner/name` for any spelling of a remote, without credentials. None if it is local."""
    scheme, is_url, rest = url.partition("://")
    if is_url:
        if scheme == "file":
            return None
        host, _, path = rest.rpartition("@")[2].partition("/")
    else:
        host, is_scp, path = url.partition(":")
        if not is_scp or "/" in host or len(host) == 1:
            return None
    host = host.rpartition("@")[2].partition(":")[0]
    if host.endswith("dev.azure.com"):  # its SSH and HTTPS paths differ
        path = path.removeprefix("v3/").replace("/_git/", "/")
    host = host.removeprefix("ssh.")
    return f"{host}/{path.partition('?')[0].strip('/').removesuffix('.git')}".lower()


def _text(path: str) -> str:
    try:
        return (disk.read(path) or b"").decode("utf-8", "replace")
    except OSError:
        return ""
