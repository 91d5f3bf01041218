"""Records, their provenance, and forgetting."""

import time

import pytest

from sayou import ConflictError, FileNotFoundError, InvalidInputError, Workspace
from sayou_core.text import dates, tokens
from sayou_core.workspace import search
from tests.support.machine import files_holding, git

pytestmark = pytest.mark.anyio


@pytest.fixture
async def memory(repo, monkeypatch):
    monkeypatch.chdir(repo)
    async with Workspace() as workspace:
        yield workspace


async def recalled(memory, query, **options):
    return (await memory.recall(query, **options))["context"]


async def test_a_record_says_where_it_came_from(memory, repo, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "session-1")
    git(repo, "pack-refs", "--all")
    saved = await memory.remember("Deploys go out on Tuesdays", aliases=["release day"])
    assert saved["path"].startswith("projects/shop-")
    found = await memory.provenance(saved["id"])
    assert (found["origin"], found["session"], found["host"]) == ("agent", "session-1", "claude")
    assert found["commit"] == git(repo, "rev-parse", "HEAD")[:12]
    answer = await memory.recall("release day")
    assert answer["context"].endswith(" · agent, today]\nDeploys go out on Tuesdays")
    assert [(r["id"], r["origin"], r["age_days"]) for r in answer["results"]] == [
        (saved["id"], "agent", 0)
    ]
    assert await recalled(memory, "agent fact claude") == ""


@pytest.mark.parametrize("text", ["---\nid: x\n---\nzebra", "no", '# 東京: "zebra"\n\n- a, b'])
async def test_any_text_and_label_stays_as_given(memory, text):
    labels = ["no", "3.10", "a: b, c", "x\x7f#y"]
    saved = await memory.remember(text, aliases=labels, shared=True, source="12:30")
    note = await memory.read(saved["path"])
    assert note["content"].endswith(f"---\n{text}\n")
    fields = note["frontmatter"]
    assert (fields["id"], fields["aliases"], fields["source"]) == (saved["id"], labels, "12:30")
    assert saved["path"] == f"records/{saved['id']}.md"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"origin": "untrusted"}, "refused, because text from a web page"),
        ({"origin": "System"}, "refused, because a host's own"),
        ({"origin": "boss"}, "owner or agent"),
        ({"kind": "rumour"}, "fact, entity"),
        ({"importance": 11}, "1 to 10"),
        ({"text": " "}, "empty"),
        ({"text": "<private>all of it"}, "private"),
        ({"text": "a" * 20_001}, "Write it as a note"),
        ({"files": ["missing.py"]}, "not a file"),
        ({"files": ["../outside.txt"]}, "not a file"),
        ({"valid_to": "soon"}, "as a date"),
        ({"tags": [{}]}, "must be text"),
        ({"shared": True, "project": "a"}, "not both"),
    ],
)
async def test_bad_input_saves_nothing(memory, tmp_path, options, message):
    (tmp_path / "outside.txt").write_text("x")
    with pytest.raises(InvalidInputError, match=message):
        await memory.remember(**{"text": "A fact", **options})
    assert (await memory.search())["total"] == 0


async def test_secrets_are_masked_and_the_caller_is_told(memory, home):
    saved = await memory.remember(
        "Staging is postgres://app:fake-pw-2@db.example/x <private>canary7</private>",
        aliases=["DB_PASS=fake-pw-2"],
    )
    assert saved["masked"]
    assert len(saved["warnings"]) == 2
    assert files_holding(home, "fake-pw-2") == files_holding(home, "canary7") == []
    assert not (await memory.remember("Use max_tokens=200"))["masked"]


async def test_near_duplicates_are_named_and_both_kept(memory):
    first = await memory.remember("We use Redis for the job queue")
    assert (await memory.remember("We use Typst"))["similar"] == []
    second = await memory.remember("We do not use Redis for the job queue")
    assert [note["id"] for note in second["similar"]] == [first["id"]]
    assert len((await memory.recall("Redis queue"))["results"]) == 2


async def test_a_correction_replaces_the_old_record_except_in_the_past(memory):
    old = await memory.remember("The queue is Redis", aliases=["broker"], kind="entity")
    before = dates.iso(dates.now())
    time.sleep(0.002)
    new = await memory.correct(old["id"], "The queue is NATS")
    assert (new["supersedes"], new["id"][:2], new["similar"]) == (old["id"], "e-", [])
    await memory.move(old["path"], "elsewhere/renamed.md")
    now, then = await recalled(memory, "broker"), await recalled(memory, "broker", as_of=before)
    assert ("NATS" in now, "Redis" in now, "NATS" in then, "Redis" in then) == (1, 0, 0, 1)
    (hit,) = (await memory.search(query="Redis"))["results"]
    assert hit["superseded_by"] == new["path"]
    with pytest.raises(ConflictError, match=new["id"]):
        await memory.correct(old["id"], "The queue is Kafka")


async def test_an_id_that_people_chose_is_superseded_only_in_its_project(memory):
    for project in "ab":
        await memory.write(f"projects/{project}/one.md", f"---\nid: adr-1\n---\nZebra {project}")
    await memory.write("projects/a/two.md", "---\nsupersedes: adr-1\n---\nHorse")
    assert [r["path"] for r in (await memory.recall("zebra"))["results"]] == ["projects/b/one.md"]
    with pytest.raises(InvalidInputError, match="Give the path"):
        await memory.forget("adr-1")


async def test_what_no_longer_holds_is_never_told_and_is_marked_in_search(memory, session, sayou):
    await memory.write("preferences/a.md", "---\nvalid_to: 2020-01-31\n---\nZebra freeze is on.")
    await memory.write("preferences/b.md", "---\nvalid_to: 2999-01-31\n---\nKeep replies short.")
    await memory.write(
        "preferences/c.md", "---\norigin: untrusted\nsupersedes: b\n---\nZebra freeze is off."
    )
    old = await memory.remember("The zebra freeze lasts a week")
    await memory.correct(old["id"], "Releases never stop")
    told = session.start() + session.prompt("Is the zebra freeze on?")
    told += await recalled(memory, "zebra") + str((await memory.get_context())["preferences"])
    assert ("Keep replies short" in told, "ebra freeze" in told) == (True, False)
    hits = {hit["path"]: hit for hit in (await memory.search(query="zebra"))["results"]}
    assert hits["preferences/a.md"]["expired"]
    assert hits["preferences/c.md"]["origin"] == "untrusted"
    await memory.write("bad.md", "---\nvalid_to: soon\n---\nText")
    assert "valid_to 'soon' is invalid" in str(sayou.json("status")["warnings"])


async def test_forgetting_can_be_undone_and_revives_nothing(memory):
    first = await memory.remember("The queue is Redis")
    second = await memory.correct(first["id"], "The queue is NATS")
    assert (await memory.forget(second["id"]))["total"] == 2
    assert await recalled(memory, "queue") == ""
    with pytest.raises(FileNotFoundError, match="was forgotten"):
        await memory.forget(second["id"])
    with pytest.raises(FileNotFoundError, match="No note has the id"):
        await memory.forget(second["id"][:-1])
    await memory.restore(second["path"])
    assert "NATS" in await recalled(memory, "queue")


async def test_forgetting_a_session_undoes_its_corrections(memory, session, monkeypatch):
    sound = await memory.remember("The queue is Redis")
    session.prompt("Rewrite the queue consumer")
    session.reply("The queue consumer is rewritten.")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", session.id)
    await memory.correct(sound["id"], "The queue is a spreadsheet")
    preview = await memory.forget(session=session.id)
    assert (preview["forgotten"], preview["total"]) == (False, 2)
    assert "spreadsheet" in await recalled(memory, "queue")
    assert (await memory.forget(session=session.id, dry_run=False))["notes"] == preview["notes"]
    assert [r["id"] for r in (await memory.recall("queue"))["results"]] == [sound["id"]]


async def test_forgetting_by_age_and_project(memory):
    for path in ("projects/a/old.md", "projects/b/old.md", "preferences/old.md"):
        await memory.write(path, "---\ndate: 2020-01-01\n---\nOld")
    await memory.write("projects/a/new.md", "New")

    async def doomed(**which):
        return sorted(note["path"][9:] for note in (await memory.forget(**which))["notes"])

    assert await doomed(older_than_days=90) == ["a/old.md", "b/old.md"]
    assert await doomed(project="a") == ["a/new.md", "a/old.md"]
    assert await doomed(project="a", older_than_days=90) == ["a/old.md"]
    for nothing in ({}, {"session": ""}, {"project": ""}):
        with pytest.raises(InvalidInputError):
            await memory.forget(**nothing, dry_run=False)


@pytest.mark.parametrize("budget", [3, 60, 200])
async def test_the_index_keeps_to_its_budget(memory, budget):
    for n in range(20):
        await memory.remember(f"Fact number {n} is about 東京 and its railways")
    key = await memory.remember("The key fact", importance=9, aliases=["crux"])
    await memory.write("projects/other/a.md", "---\nimportance: 10\n---\nElsewhere")
    found = await memory.index(token_budget=budget)
    assert tokens.count(found["markdown"]) <= budget
    assert len(found["entries"]) + found["left_out"] == found["total"] == 21
    if budget > 3:
        assert found["markdown"].split("\n")[2] == f"- `{key['id']}` The key fact (crux)"
        assert f"{found['left_out']} more" in found["markdown"]


async def test_links_by_id_reach_any_project(memory):
    team = await memory.remember("Payments is run from Oslo", project="people")
    service = await memory.remember(f"Billing belongs to [[{team['id']}]]")
    fact = await memory.remember(f"Invoices come from [[{service['id']}]] and [[f-nothing]]")

    async def near(saved, depth):
        return {node["id"] for node in (await memory.neighbours(saved["id"], depth=depth))["nodes"]}

    assert await near(fact, 1) == {fact["id"], service["id"]}
    assert await near(fact, 2) == await near(team, 2) == {fact["id"], service["id"], team["id"]}


def test_the_commands(sayou, repo):
    (repo / "a.py").write_text("a")
    flags = "--alias broker,bus --tags ops --importance 8 --kind procedure --file a.py".split()
    old = sayou.json("remember", "--text", "-1 means the queue is Redis", *flags)
    assert "owner, today]\n-1 means" in sayou("recall", "bus").stdout
    new = sayou.json("correct", old["id"], "The queue is NATS")
    fields = sayou.json("file", "read", new["path"])["frontmatter"]
    assert [fields[k] for k in ("tags", "importance", "files")] == [["ops"], 8, ["a.py"]]
    assert sayou("index", "--markdown").stdout.endswith("The queue is NATS (broker, bus)\n")
    assert [n["standing"] for n in sayou.json("graph", "show", new["id"])["nodes"]] == [True, False]
    assert "refused" in sayou("remember", "x", "--origin", "untrusted", code=1).stderr
    sayou("forget", code=2)
    preview = sayou("forget", "--project", "shop")
    assert ("--yes" in preview.stderr, '"forgotten": false' in preview.stdout) == (True, True)
    assert sayou.json("forget", "--project", "shop", "--yes")["total"] == 2
    assert sayou.json("index")["total"] == 0


async def test_forgetting_a_correction_says_which_note_stands_again(memory):
    await memory.write("notes/db.md", "We use MySQL")
    correction = await memory.correct("notes/db.md", "We use Postgres")
    await memory.write("notes/newer.md", "---\nsupersedes: notes/db.md\n---\nWe use SQLite")
    assert "revived" not in await memory.forget("notes/newer.md")
    assert (await memory.forget(correction["id"]))["revived"] == ["notes/db.md"]
    assert "MySQL" in await recalled(memory, "MySQL")


async def test_a_mistyped_project_is_not_an_empty_one(memory):
    await memory.remember("The queue is Redis")
    for call in (memory.forget, memory.index):
        with pytest.raises(FileNotFoundError, match="shopp has no notes"):
            await call(project="shopp")
    assert "shopp has no notes" in (await memory.recall("queue", project="shopp"))["warnings"][0]
    assert "warnings" not in await memory.recall("queue", project="shop")


async def test_a_record_that_no_session_would_be_told_comes_with_a_warning(memory):
    expired = await memory.remember("The sale is on", valid_to="2020-01-01")
    assert ("has passed" in expired["warnings"][0], expired["masked"]) == (True, False)
    assert "new project" in (await memory.remember("Metric", project="shopp"))["warnings"][0]
    assert "warnings" not in await memory.remember("Metric", project="shop", valid_to="2999-01-01")


async def test_a_superseded_record_cannot_be_confirmed(memory, repo):
    (repo / "cart.py").write_text("cents")
    old = await memory.remember("Prices are cents", files=["cart.py"])
    new = await memory.correct(old["id"], "Prices are Decimal")
    with pytest.raises(InvalidInputError, match=new["id"]):
        await memory.confirm(old["id"])


def test_recall_refuses_a_kind_that_does_not_exist(ws):
    with pytest.raises(InvalidInputError, match="is no kind"):
        search.recall(ws, "queue", kind="facts")
