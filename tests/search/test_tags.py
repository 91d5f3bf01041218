"""Relations between tags, and how they widen a search."""

import json

import pytest

from sayou_core.search.ranking import weights
from sayou_core.workspace import tags
from sayou_core.workspace.search import recall
from sayou_core.workspace.write import write
from tests.search.helpers import (
    found,
    paragraphs,
    scores,
    store,
    tagged,
)
from tests.support.machine import ROOT


def related(ws, tag):
    return {each["tag"]: each["score"] for each in tags.expand(ws, [tag], 2, 0.2, 32)}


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
        tags.link(ws, source, target, relation)

    def reach(tag, depth=3, min_score=0.2):
        return {each["tag"]: each["score"] for each in tags.expand(ws, [tag], depth, min_score, 32)}

    assert reach("DB") == {"sql": 0.8, "postgres": 0.64}
    assert reach("db", depth=1) == reach("db", min_score=0.7) == {"sql": 0.8}
    assert reach("sql") == {"postgres": 0.8, "pg": 0.8, "db": 0.75, "orm": 0.6}


def test_a_related_word_is_found_but_never_outranks_an_exact_one(ws, session):
    write(ws, "exact.md", "---\nimportance: 1\n---\n" + "Many other words here. " * 15 + "And k8s.")
    write(ws, "kubernetes.md", "---\nimportance: 10\n---\nKubernetes upgrades break Kubernetes.")
    assert found(ws, "k8s") == ["exact.md"]
    tags.link(ws, "K8s", "Kubernetes", "SAME_AS")
    assert found(ws, "k8s?") == ["exact.md", "kubernetes.md"]
    assert [hit["path"] for hit in recall(ws, "k8s")["results"]] == ["exact.md", "kubernetes.md"]
    assert "Kubernetes upgrades" in session.prompt("What about k8s upgrades?")
    tags.unlink(ws, "kubernetes", "k8s", "SAME_AS")
    assert found(ws, "k8s") == ["exact.md"]


def test_tags_used_together_expand_words_and_stated_relations_expand_the_tag_filter(ws):
    write(ws, "a.md", tagged(["auth", "oauth"], "A long remark that mentions tokens only once."))
    write(ws, "b.md", tagged(["oauth"], "Tokens."))
    write(ws, "c.md", tagged(["sso"], "Tokens."))
    assert found(ws, "auth") == ["a.md", "b.md"]
    tags.link(ws, "auth", "sso", "PARENT_OF")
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


def test_tags_are_closer_the_more_notes_they_share_up_to_a_limit(ws):
    store(ws, a=tagged(["auth", "sso"], ""))
    store(ws, **{f"n{n}": tagged(["auth", "oauth"], "") for n in range(70)})
    assert related(ws, "auth") == {"sso": 0.3, "oauth": 0.55}


def test_being_used_together_counts_only_as_a_first_step(ws):
    store(ws, a=tagged(["kubernetes", "helm"], ""))
    tags.link(ws, "k8s", "kubernetes", "SAME_AS")
    assert related(ws, "k8s") == {"kubernetes": 1}


def test_an_expansion_stops_after_a_number_of_steps(ws, monkeypatch):
    monkeypatch.setattr(weights, "TAG_MAX_STEPS", 3)
    for child in "abcde":
        tags.link(ws, "letters", child, "PARENT_OF")
    assert len(related(ws, "letters")) == 3


def test_a_search_follows_two_strong_relations_but_no_weak_one(ws):
    store(ws, a="Postgres.", b="Mongo.")
    tags.link(ws, "data store", "sql", "PARENT_OF")
    tags.link(ws, "sql", "postgres", "PARENT_OF")
    tags.link(ws, "data store", "mongo", "PARENT_OF", 0.1)
    assert found(ws, "our data store") == ["a.md"]


def test_a_search_follows_only_the_strongest_of_many_relations(ws):
    store(ws, a="Postgres.", b="Mongo.")
    tags.link(ws, "db", "mongo", "RELATED_TO")
    for child in ("postgres", *(f"x{n}" for n in range(7))):
        tags.link(ws, "db", child, "PARENT_OF")
    assert found(ws, "db") == ["a.md"]


def test_a_tag_that_is_only_used_alongside_does_not_match_running_text(ws):
    store(ws, a=tagged(["auth", "saml"], "Tokens."), b="SAML is fiddly.")
    assert found(ws, "auth") == ["a.md"]


def test_a_related_word_counts_for_less_than_the_word_itself(ws):
    store(ws, a="Kube upgrade.", b="K8s, upgrade.")
    tags.link(ws, "k8s", "kube", "SAME_AS")
    # The word in the middle keeps the bonus for a phrase out of the comparison.
    score = scores(ws, "k8s zebra upgrade")
    assert score["b"] > score["a"]


def test_a_rare_synonym_is_worth_no_more_than_a_frequent_word(ws):
    store(ws, a="Kube upgrade.", b="K8s, upgrade.", **{f"n{n}": "K8s." for n in range(9)})
    tags.link(ws, "k8s", "kube", "SAME_AS")
    assert found(ws, "k8s zebra upgrade")[:2] == ["b.md", "a.md"]


def test_a_passage_gains_nothing_from_having_a_word_and_its_synonym(ws):
    store(ws, a="K8s kube.", b="K8s helm.")
    tags.link(ws, "k8s", "kube", "SAME_AS")
    score = scores(ws, "k8s")
    assert score["a"] == score["b"]


def test_many_related_notes_do_not_crowd_out_a_direct_match(ws):
    write(ws, "projects/other/z.md", "---\nimportance: 1\n---\n" + paragraphs("K8s", *"123456"))
    store(ws, **{f"n{n}": "---\nimportance: 10\ntitle: Kube\n---\nKube." for n in range(3)})
    store(ws, **{f"filler{n}": "Nothing." for n in range(30)})
    tags.link(ws, "k8s", "kube", "SAME_AS")
    assert found(ws, "k8s", limit=1, near="shop") == ["projects/other/z.md"]


@pytest.mark.parametrize(
    ("direct", "indirect"),
    [
        (
            "---\nimportance: 1\n---\n" + paragraphs("K8s", *"123456"),
            "---\nimportance: 10\ntitle: Kube\n---\nNothing.",
        ),
        ("---\ntitle: K8s\n---\nNothing.", "---\nimportance: 10\n---\nKube."),
    ],
    ids=["strong as a whole", "strong in one passage"],
)
def test_a_related_note_scores_below_a_direct_match_in_search_and_recall(ws, direct, indirect):
    store(ws, a=indirect, z=direct)
    tags.link(ws, "k8s", "kube", "SAME_AS")
    score = scores(ws, "k8s")
    assert score["a"] <= 0.951 * score["z"]
    best = {hit["path"]: hit["score"] for hit in reversed(recall(ws, "k8s")["results"])}
    assert best["a.md"] <= 0.951 * best["z.md"]


def test_the_tag_filter_ranks_related_tags_by_their_weight(ws):
    store(ws, a=tagged(["orm"], "Indexes."), b=tagged(["sql"], "Indexes."))
    tags.link(ws, "db", "orm", "RELATED_TO")
    tags.link(ws, "db", "sql", "PARENT_OF")
    score = {hit["path"]: hit["score"] for hit in recall(ws, "indexes", tags=["db"])["results"]}
    assert score["b.md"] > score["a.md"]
