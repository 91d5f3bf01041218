"""The store against a dict of lists, under random operations, hand edits and restarts."""

import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from sayou_core.errors import AlreadyExistsError, NotFoundError
from sayou_core.system.settings import Settings
from sayou_core.workspace import core, folders, read, search, versions, write
from sayou_core.workspace.check import check

WORDS = ("zebra", "camel", "llama")
PADDING = "".join(f"padding line {n}, so that versions are kept as deltas\n" for n in range(8))
paths = st.sampled_from(["a.md", "b.md", "x/a.md", "x/y/é.md"])
texts = st.builds("{}{}\n".format, st.sampled_from(["", PADDING]), st.sampled_from(WORDS))


class Store(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.home = tempfile.mkdtemp()
        self.ws = core.Workspace(Settings(self.home))
        self.files = Path(self.ws.files_dir)
        self.current = {}
        self.past = {}  # for each path, the expected text of each of its version numbers

    def teardown(self):
        try:
            assert check(self.ws, repair=False)["problems"] == []
        finally:
            self.ws.close()
            shutil.rmtree(self.home)

    def expect(self, path, text, version):
        known = self.past.setdefault(path, {})
        if self.current.get(path) == text:
            assert version == max(known)
        else:
            assert version == max(known, default=0) + 1
        self.current[path] = known[version] = text

    @rule(path=paths, text=texts, append=st.booleans())
    def write(self, path, text, append):
        version = write.write(self.ws, path, text, append=append)["version_number"]
        before = self.current.get(path, "") if append else ""
        self.expect(path, before + text, version)

    @rule(path=paths, text=texts, reopen=st.booleans())
    def edit_by_hand(self, path, text, reopen):
        (self.files / path).parent.mkdir(parents=True, exist_ok=True)
        (self.files / path).write_text(text)
        if reopen:
            self.ws.close()
        self.expect(path, text, read.read(self.ws, path)["version_number"])

    @rule(path=paths)
    def delete(self, path):
        if self.current.pop(path, None):
            write.delete(self.ws, path)
        else:
            with pytest.raises(NotFoundError):
                write.delete(self.ws, path)

    @precondition(lambda self: len(self.current) > 1)
    @rule(data=st.data())
    def delete_by_hand(self, data):
        path = data.draw(st.sampled_from(sorted(self.current)))
        (self.files / path).unlink()
        del self.current[path]
        self.ws.close()

    @precondition(lambda self: self.current)
    @rule(data=st.data(), new=paths, by_hand=st.booleans())
    def move(self, data, new, by_hand):
        old = data.draw(st.sampled_from(sorted(self.current)))
        if new in self.current:
            with pytest.raises(AlreadyExistsError):
                write.move(self.ws, old, new)
            return
        if by_hand:
            (self.files / new).parent.mkdir(parents=True, exist_ok=True)
            (self.files / old).rename(self.files / new)
            self.ws.close()
        else:
            write.move(self.ws, old, new)
        text = self.current[new] = self.current.pop(old)
        if new in self.past:
            self.past[new][max(*self.past[new], *self.past[old]) + 1] = text
        else:
            self.past[new] = dict(self.past[old])

    @precondition(lambda self: self.past)
    @rule(data=st.data())
    def restore(self, data):
        path = data.draw(st.sampled_from(sorted(self.past)))
        number = data.draw(st.sampled_from(sorted(self.past[path])))
        version = write.restore(self.ws, path, number)["version_number"]
        self.expect(path, self.past[path][number], version)

    @rule(lost=st.sampled_from(["index.db", "files"]))
    def lose_what_is_derived(self, lost):
        self.ws.close()
        if lost == "files":
            shutil.rmtree(self.files, ignore_errors=True)
        else:
            Path(self.ws.folder, lost).unlink(missing_ok=True)

    @invariant()
    def list_folder_and_search_agree(self):
        listed = folders.list_folder(self.ws, recursive=True)["files"]
        assert [file["path"] for file in listed] == sorted(self.current)
        on_disk = {str(p.relative_to(self.files)): p.read_text() for p in self.files.rglob("*.md")}
        assert on_disk == self.current
        for word in WORDS:
            found = {hit["path"] for hit in search.search(self.ws, query=word)["results"]}
            assert found == {path for path, text in self.current.items() if word in text}

    @invariant()
    def every_version_still_reads_the_same(self):
        for path, known in self.past.items():
            assert versions.history(self.ws, path)["deleted"] == (path not in self.current)
            assert {n: read.read(self.ws, path, version=n)["content"] for n in known} == known


TestStore = Store.TestCase
TestStore.settings = settings(
    max_examples=60, stateful_step_count=25, derandomize=True, deadline=None, database=None
)
