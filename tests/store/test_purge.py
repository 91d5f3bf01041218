import pytest

from sayou_core.errors import InvalidInputError, NotFoundError
from sayou_core.workspace import graph
from sayou_core.workspace.check import check
from sayou_core.workspace.purge import purge
from sayou_core.workspace.read import read
from sayou_core.workspace.search import search
from sayou_core.workspace.versions import history
from sayou_core.workspace.write import delete, move, write
from tests.support.machine import files_holding

FILLER = "".join(f"an ordinary line of the note, number {n}\n" for n in range(40))


def test_a_text_goes_from_raw_bytes_and_the_rest_stays(ws, home):
    for text in ("before\n", "the key is canary7\n", "canary7 again\n"):
        write(ws, "a.md", FILLER + text)
    write(ws, "gone.md", "deleted canary7")
    delete(ws, "gone.md")
    write(ws, "wide.md", "wide canary7".encode("utf-16"))
    assert files_holding(home, "canary7")

    result = purge(ws, text="canary7")

    assert (result["paths"], result["versions"]) == (["a.md", "gone.md", "wide.md"], 4)
    assert files_holding(home, "canary7") == []
    assert read(ws, "a.md", version=1)["content"] == FILLER + "before\n"
    assert read(ws, "a.md", version=2)["content"] == FILLER + "the key is [purged]\n"
    assert read(ws, "wide.md")["content"] == "wide [purged]"
    assert search(ws, query="ordinary")["total"] == 1


def test_a_text_goes_from_names_and_labels(ws, home):
    write(ws, "canary7.md", "one", source="canary7")
    write(ws, "canary7.md", "two")
    write(ws, "x/canary7.md", "moved")
    move(ws, "x/canary7.md", "clean.md")
    purge(ws, text="canary7")
    assert files_holding(home, "canary7") == []
    assert [read(ws, "[purged].md", version=n)["content"] for n in (1, 2)] == ["one", "two"]
    assert history(ws, "clean.md")["total"] == 1


def test_a_path_goes_with_all_its_versions_and_names(ws, home):
    write(ws, "first-name.md", FILLER + "canary7")
    write(ws, "first-name.md", FILLER)
    write(ws, "copy.md", FILLER)
    move(ws, "first-name.md", "second-name.md")
    purge(ws, path="second-name.md")
    assert files_holding(home, "canary7") == files_holding(home, "-name.md") == []
    assert read(ws, "copy.md")["content"] == FILLER
    with pytest.raises(NotFoundError):
        history(ws, "second-name.md")


def test_purged_content_is_refused_when_it_comes_back(ws, files, home):
    write(ws, "a.md", "key canary7")
    purge(ws, text="canary7")
    with pytest.raises(InvalidInputError, match="purged"):
        write(ws, "b.md", "key canary7")
    (files / "a.md").write_text("key canary7")  # an editor that still had it open
    ws.close()
    assert read(ws, "a.md")["content"] == "key [purged]"
    assert files_holding(home, "canary7") == []


def test_a_leak_in_a_running_session_is_purged_and_the_session_goes_on(
    session, sayou, home, session_notes
):
    session.prompt("Deploy the invoices service with canary7")
    session.reply("Deployed with canary7.")
    session.run("deploy canary7")
    assert "Aborted" in sayou("file", "purge", "--text", "canary7", stdin="n\n", code=1).stderr
    assert files_holding(home, "canary7")

    sayou("file", "purge", "--text", "-", "--yes", stdin="canary7\n")
    session.reply("The rollout to Frankfurt is complete.")

    assert files_holding(home, "canary7") == []
    (note,) = session_notes()
    assert "Outcome: The rollout to Frankfurt" in note
    assert note.count("## Turn 1") == 1


def test_a_text_of_several_lines_goes_whatever_its_line_endings(ws, sayou, home, files):
    key = "BEGIN\ncanary7\nEND"
    write(ws, "a.md", key)
    write(ws, "b.md", key.replace("\n", "\r\n"))
    (files / "a.md~").write_text(key)
    done = sayou("file", "purge", "--text", "-", "--yes", stdin=f"{key}\n", code=1)
    assert "a.md~" in done.stderr
    assert files_holding(home, "canary7") == ["a.md~"]


@pytest.mark.parametrize("purged", ["draft.md", "final.md"])
def test_two_files_that_had_one_path_are_purged_apart(ws, purged):
    write(ws, "draft.md", "moved on")
    move(ws, "draft.md", "final.md")
    with pytest.raises(InvalidInputError, match=r"moved to final\.md"):
        purge(ws, path="draft.md")
    write(ws, "draft.md", "written later")
    for path in ("draft.md", "final.md"):
        graph.add(ws, path, "other.md")
    purge(ws, path=purged)
    (kept,) = {"draft.md", "final.md"} - {purged}
    assert [link["source_path"] for link in graph.everything(ws)] == [kept]
    assert read(ws, kept, version=history(ws, kept)["versions"][0]["version_number"])["content"]
    assert check(ws)["problems"] == []


def test_a_word_that_our_own_json_uses_can_be_purged(ws):
    write(ws, "a.md", "x")
    graph.add(ws, "a.md", "b.md", context="why")
    purge(ws, text="context")
    assert graph.everything(ws)[0]["context"] == "why"


def test_a_new_file_with_purged_bytes_is_kept_scrubbed(ws, files):
    write(ws, "a.md", "key canary7")
    purge(ws, text="canary7")
    (files / "new.md").write_text("key canary7")
    ws.close()
    assert read(ws, "new.md")["content"] == (files / "new.md").read_text() == "key [purged]"
