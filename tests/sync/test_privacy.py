"""What must not leave a machine, and what must leave every machine."""

import pytest

from sayou_core.errors import InvalidInputError
from sayou_core.sync.policy import Policy
from sayou_core.system import settings
from sayou_core.workspace import graph, purge, read, write
from tests.support.machine import files_holding
from tests.sync.conftest import settle

SECRET = "hunter2-hunter2"
SESSION = "projects/shop/sessions/today.md"


@pytest.mark.parametrize(
    ("glob", "kept", "sent"),
    [
        ("private/**", "private/a/b.md", "notes/private/a.md"),
        ("/private/", "Private/a.md", "private.md"),
        ("private", "notes/private/a.md", "privateer/a.md"),
        ("*.key", "a/b/c.key", "a/key.md"),
        ("projects/*/diary.md", "projects/x/diary.md", "projects/x/y/diary.md"),
        ("cafe\u0301\\*", "café/a.md", "cafe/a.md"),
    ],
)
def test_globs_read_as_in_gitignore(glob, kept, sent):
    policy = Policy.of(settings.Settings("", sync_exclude=(glob,)), False)
    assert policy.withholds_path(kept) and not policy.withholds_path(sent)


@pytest.mark.parametrize(
    "config",
    ["sync:\n  exclude:\n    - a/**\n    - b", "sync.exclude: [a/**, b]", "sync_exclude: a/**, b"],
)
def test_each_way_to_write_the_setting(config, home):
    home.mkdir()
    (home / "config.yaml").write_text(config)
    assert (settings.load().sync_exclude, settings.load().warnings) == (("a/**", "b"), ())


def test_excluded_notes_never_leave_even_through_links_moves_or_purges(machine, b, remote_bytes):
    a = machine("a", sync_exclude=("private/**",))
    a.write("public.md", "for all")
    a.write("private/diary.md", f"dear diary {SECRET}")
    graph.add(a.ws, "public.md", "private/diary.md", context="my feelings")
    a.write("private/draft.md", "an embarrassing first draft")
    a.write("private/draft.md", "the final text")
    write.move(a.ws, "private/draft.md", "final.md")
    purge.purge(a.ws, text=SECRET)
    settle(a, b)
    assert b.notes() == {"public.md": "for all", "final.md": "the final text"}
    assert [w for w in (b"diary", b"feelings", b"embarrassing") if w in remote_bytes()] == []
    assert a.sync()["withheld"] > 0 and a.sync()["pending"] == b.sync()["waiting"] == 0
    assert b.is_sound()

    a.ws.settings = a.ws.settings._replace(sync_exclude=())
    settle(a, b)
    assert a.ids() == b.ids() and b.notes()["private/diary.md"] == "dear diary [purged]"


def test_a_new_exclusion_binds_a_process_that_is_already_running(a, remote_bytes):
    a.write("public.md", "for all")
    (a.home / "config.yaml").write_text("sync: {exclude: [private/], sessions: false}")
    a.write("private/diary.md", "dear diary")
    a.write(SESSION, "dear session")
    assert a.sync()["pushed"] == 1 and b"dear" not in remote_bytes()


def test_private_edits_are_not_carried_after_a_teammates_move(a, b, remote_bytes):
    a.write("mine/x.md", "one\n")
    settle(a, b)
    a.ws.settings = a.ws.settings._replace(sync_exclude=("mine",))
    a.write("mine/x.md", "one\nconfidential\n")
    write.move(b.ws, "mine/x.md", "ours/x.md")
    settle(b, a)
    assert b"confidential" not in remote_bytes() and "confidential" in a.notes()["mine/x.md"]


def test_sessions_follow_their_owner_but_stay_away_from_others(machine, remote_bytes):
    laptop, desktop = (machine(name, user_id="ada") for name in ("laptop", "desktop"))
    laptop.write(SESSION, "what I did alone")
    settle(laptop, desktop)
    assert SESSION in desktop.notes()

    (colleague := machine("colleague", user_id="bo")).write("hello.md", "hi")
    colleague.sync()
    laptop.write(SESSION, "what I did in company", append=True)
    assert not laptop.sync()["sends_sessions"] and b"in company" not in remote_bytes()
    laptop.ws.settings = laptop.ws.settings._replace(sync_sessions=True)
    assert laptop.sync()["pushed"] == 1 and b"in company" in remote_bytes()


def test_a_purged_text_leaves_every_copy_even_versions_that_the_purger_never_saw(
    machine, a, b, remote_bytes
):
    a.write("deploy.md", f"token: {SECRET}\n\none\n\ntwo\n")
    a.write(f"named-{SECRET}.md", "by its name")
    settle(a, b)
    b.write("deploy.md", "TWO", replace="two")
    b.sync()
    b.write("deploy.md", "ONE", replace="one")
    purge.purge(a.ws, text=SECRET)
    settle(a, b)
    settle(a, b, c := machine("c"))
    for each in (a, b, c):
        assert each.notes() == {
            "deploy.md": "token: [purged]\n\nONE\n\nTWO\n",
            "named-[purged].md": "by its name",
        }
        assert files_holding(each.home, SECRET) == [] and each.is_sound()
    assert SECRET.encode() not in remote_bytes()
    assert "[purged]" in read.read(c.ws, "deploy.md", version=1)["content"]


def test_a_purged_note_leaves_every_copy_with_its_scrubbed_versions(machine, a, b, remote_bytes):
    a.write("leak.md", f"the rest of it {SECRET}")
    purge.purge(a.ws, text=SECRET)
    write.move(a.ws, "leak.md", "moved.md")
    a.write("kept.md", "kept")
    settle(a, b)
    purge.purge(b.ws, path="moved.md")
    settle(b, a)
    settle(a, b, c := machine("c"))
    for each in (a, b, c):
        assert each.notes() == {"kept.md": "kept"} and each.sync()["waiting"] == 0
        assert (
            files_holding(each.home, "the rest of it") == files_holding(each.home, "leak.md") == []
        )
        assert each.is_sound()
    assert b"the rest of it" not in remote_bytes() and b"leak.md" not in remote_bytes()


def test_a_pack_that_turns_up_late_cannot_bring_a_purged_text_back(
    a, b, remote_folder, remote_bytes
):
    a.write("deploy.md", f"token: {SECRET}")
    a.sync()
    (pack,) = remote_folder.rglob("*.pack")
    old = pack.read_bytes()
    purge.purge(a.ws, text=SECRET)
    a.sync()
    pack.with_name(f"{pack.stem} (conflicted copy).pack").write_bytes(old)
    settle(a, b)
    assert SECRET.encode() not in remote_bytes() and files_holding(b.home, SECRET) == []
    with pytest.raises(InvalidInputError, match="was purged"):
        b.write("again.md", f"token: {SECRET}")


def test_a_note_that_was_sent_before_it_was_excluded_can_still_be_purged(a, b, remote_bytes):
    a.write("private/x.md", f"key {SECRET}")
    settle(a, b)
    a.ws.settings = a.ws.settings._replace(sync_exclude=("private",))
    purge.purge(a.ws, text=SECRET)
    settle(a, b)
    assert SECRET.encode() not in remote_bytes() and b.notes() == {"private/x.md": "key [purged]"}
