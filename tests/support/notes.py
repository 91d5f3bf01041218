"""Parts of a session's note, and commits for it to differ from."""

import re

from tests.support.machine import git


def head_of(note):
    """Its title and where it stopped."""
    return note[note.find("# ") :].partition("\n## Turn")[0]


def title_of(note):
    return re.search(r"(?m)^# (.*)", note)[1]


def commit(repo, files):
    for name, content in files.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(content)
    git(repo, "add", "--", *files)
    git(repo, "commit", "-qm", f"Add {', '.join(files)}")
