import json
import math

import pytest

from sayou_core.search.catalog import Scope
from sayou_core.search.ranking.rank import Ranking
from sayou_core.workspace import tags as tagging
from sayou_core.workspace.search import recall, search
from sayou_core.workspace.write import write
from tests.support.machine import ROOT


def found(ws, query, **options):
    return [hit["path"] for hit in search(ws, query=query, **options)["results"]]


def tagged(tags, text):
    return f"---\ntags: {json.dumps(tags)}\n---\n{text}"


@pytest.mark.parametrize("typed", ["postgers", "postgre", "postgrees", "poztgres", "pstgres"])
def test_one_typo_in_a_rare_word(ws, typed):
    write(ws, "a.md", "The ledger is in Postgres.")
    write(ws, "b.md", "Posters go on the wall.")
    assert "a.md" in found(ws, typed)


def test_a_word_that_exists_or_is_short_is_not_corrected(ws):
    write(ws, "a.md", "The shared folder is served to the sprint team.")
    write(ws, "b.md", "Sprints are drawn as a sprite.")
    assert (found(ws, "sprite"), found(ws, "servo")) == (["b.md"], [])


def test_irregular_verbs_japanese_and_the_month_of_may(ws):
    notes = {
        "bought.md": "We bought a second server.",
        "ja.md": "タイルサーバーの認証には署名付きURLを採用しました。",
        "may.md": "The audit was in May.",
        "june.md": "The audit may be in June.",
    }
    for path, text in notes.items():
        write(ws, path, text)
    asked = ("what did we buy", "認証はどうしましたか", "audit in May")
    assert [found(ws, query)[0] for query in asked] == list(notes)[:3]


def test_words_side_by_side_beat_words_apart(ws):
    write(ws, "a.md", "The rate of new sign-ups this year has no obvious upper limit at all.")
    write(ws, "b.md", "The rate limit of new sign-ups this year has no obvious upper bound.")
    assert found(ws, "rate limit") == ["b.md", "a.md"]


def test_a_lead_in_brings_the_code_that_it_introduces(ws):
    filler = "Something else entirely, at enough length to be a passage of its own.\n\n" * 9
    lead_in = "After a long discussion with everybody, this is the invoice schema:"
    write(ws, "a.md", f"{filler}{lead_in}\n\n```sql\nCREATE TABLE t (cents INT)\n```\n")
    assert "cents INT" in recall(ws, "invoice schema", token_budget=45)["context"]


def test_explain_shows_the_factors_of_a_score(ws, sayou, folder):
    write(ws, f"{folder}/a.md", "---\nimportance: 9\n---\nQueues use Redis.")
    write(ws, f"{folder}/b.md", "---\nimportance: 2\n---\nQueues use Kafka.")
    write(ws, "projects/other/c.md", "---\nimportance: 10\n---\nQueues use NATS.")
    result = sayou.json("recall", "queues", "--explain")
    factors = [
        (hit["explain"]["importance"], hit["explain"]["project"]) for hit in result["results"]
    ]
    assert factors == [(1.2, 1), (0.85, 1), (1.25, 0.5)]
    for hit in result["results"]:
        assert math.prod(hit["explain"].values()) == pytest.approx(hit["score"], rel=1e-3)
    assert result["context"].count("another project") == 1
    assert sayou.json("recall", "queues", "--explain") == result
    assert "x recency 1.0 x importance 1.2" in sayou("recall", "queues", "--explain").stdout
    assert "explain" in sayou.json("file", "search", "-q", "queues", "--explain")["results"][0]


def test_expansion_is_as_silos(sayou):
    store = ROOT / "tests/data/stores/silo-0.3"
    sayou("import", "silo", store)
    for tag, expected in json.loads((store / "expected.json").read_bytes())["graph_expand"].items():
        assert sayou.json("graph", "expand", tag) == expected


def test_expansion_decays_and_is_bounded(ws):
    for source, target, relation in [
        ("db", "sql", "PARENT_OF"),
        ("sql", "postgres", "PARENT_OF"),
        ("postgres", "pg", "SAME_AS"),
        ("sql", "orm", "RELATED_TO"),
    ]:
        tagging.link(ws, source, target, relation)

    def reach(tag, depth=3, min_score=0.2):
        return {
            each["tag"]: each["score"] for each in tagging.expand(ws, [tag], depth, min_score, 32)
        }

    assert reach("DB") == {"sql": 0.8, "postgres": 0.64}
    assert reach("db", depth=1) == reach("db", min_score=0.7) == {"sql": 0.8}
    assert reach("sql") == {"postgres": 0.8, "pg": 0.8, "db": 0.75, "orm": 0.6}


def test_a_related_word_is_found_but_never_outranks_an_exact_one(ws, session):
    write(ws, "exact.md", "---\nimportance: 1\n---\n" + "Many other words here. " * 15 + "And k8s.")
    write(ws, "kubernetes.md", "---\nimportance: 10\n---\nKubernetes upgrades break Kubernetes.")
    assert found(ws, "k8s") == ["exact.md"]
    tagging.link(ws, "K8s", "Kubernetes", "SAME_AS")
    assert found(ws, "k8s?") == ["exact.md", "kubernetes.md"]
    assert [hit["path"] for hit in recall(ws, "k8s")["results"]] == ["exact.md", "kubernetes.md"]
    assert "Kubernetes upgrades" in session.prompt("What about k8s upgrades?")
    tagging.unlink(ws, "kubernetes", "k8s", "SAME_AS")
    assert found(ws, "k8s") == ["exact.md"]


def test_tags_used_together_expand_words_and_stated_relations_expand_the_tag_filter(ws):
    write(ws, "a.md", tagged(["auth", "oauth"], "A long remark that mentions tokens only once."))
    write(ws, "b.md", tagged(["oauth"], "Tokens."))
    write(ws, "c.md", tagged(["sso"], "Tokens."))
    assert found(ws, "auth") == ["a.md", "b.md"]
    tagging.link(ws, "auth", "sso", "PARENT_OF")
    assert [hit["path"] for hit in recall(ws, "tokens", tags=["auth"])["results"]] == [
        "a.md",
        "c.md",
    ]


def test_graph_commands(sayou):
    sayou("file", "write", "a.md", tagged(["x", "y"], ""))
    linked = sayou.json("graph", "link", "a", "b", "-r", "child_of", "-w", "0.5")
    assert (linked["status"], linked["relation"], linked["weight"]) == ("linked", "CHILD_OF", 0.5)
    counts = {"nodes": 4, "edges": 4, "explicit_edges": 2, "memory_edges": 2}
    assert sayou.json("graph", "status") == counts
    assert sayou.json("graph", "unlink", "a", "b", code=1)["status"] == "not_found"
    assert sayou.json("graph", "unlink", "b", "a", "-r", "PARENT_OF")["status"] == "unlinked"
    assert "two different tags" in sayou("graph", "link", "a", "A", code=1).stderr
    assert "at most 1" in sayou("graph", "link", "a", "b", "-w", "2", code=1).stderr


def test_the_few_notes_in_scope_are_found_among_hundreds_that_match_better(ws):
    for number in range(300):
        write(ws, f"other/{number}.md", "Redis queues.")
    write(ws, "mine/one.md", "Redis is a cache.")
    write(ws, "mine/both.md", "Redis holds the queues.")
    write(ws, "mine/none.md", "Postgres is the ledger.")
    assert found(ws, "redis queues", path_pattern="mine/*") == ["mine/both.md", "mine/one.md"]


def test_counting_the_matches_first_changes_no_score(ws):
    for number in range(9):
        write(ws, f"{number}.md", "Redis queues." if number % 3 else "Redis caches pages.")
        write(ws, f"filler/{number}.md", "Nothing of note.")

    def scores(**options):
        with ws.searching() as index:
            notes = Ranking(index, "redis pages", **options).best(Scope(), 9)
        return [(note.note.path, note.score) for note in notes]

    assert len(scores()) == 9
    assert scores(max_rows=12) == scores()  # under half of the 36 rows, so it counts
