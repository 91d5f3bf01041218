"""What is close enough to be offered for a prompt, or suggested as similar to a new note."""

import pytest

from sayou_core.search.catalog import Scope
from sayou_core.search.ranking import relevance
from sayou_core.search.ranking.rank import Ranking
from sayou_core.workspace.search import similar
from sayou_core.workspace.write import write
from tests.search.helpers import FILLER, SESSIONS, paragraphs, store


def select(ws, prompt, **options):
    with ws.searching() as index:
        ranking = Ranking(index, prompt, **options)
        return relevance.select(ranking, Scope(), relevance.topics(prompt))


def offered(ws, prompt, **options):
    return list(dict.fromkeys(hit.note.path for hit in select(ws, prompt, **options)))


def titled(title, text):
    return f"---\ntitle: {title}\n---\n{text}"


@pytest.mark.parametrize(
    "paste",
    [
        [f"    call_{letter}(invoice)" for letter in "abcdefghijkl"],
        [f"12:00:{n} worker {n} timed out" for n in range(12)],
    ],
    ids=["code", "log"],
)
def test_a_paste_is_left_out_of_the_search(paste):
    assert relevance.focus("\n".join(["Why Redis?", *paste, "Thanks."])) == "Why Redis?\nThanks."


def test_only_the_ends_of_a_long_prompt_are_searched():
    assert relevance.focus("\n".join("abcdefghijkl")).split() == list("abcdijkl")
    words = relevance.focus(f"first {'la ' * 900}middle {'la ' * 900}last").split()
    assert {"first", "middle", "last"}.intersection(words) == {"first", "last"}


@pytest.mark.parametrize(
    ("prompt", "note", "is_offered"),
    [
        # Several telling words need half of the topic, and one needs more.
        ("redis kafka nginx envoy", "redis kafka", True),
        ("redis kafka nginx envoy consul", "redis kafka", False),
        ("redis kafka", "redis", False),
        # An everyday word weighs little, but something, and is never enough alone.
        ("fix the redis problem", "redis", True),
        ("fix the redis problem and change a file", "redis", False),
        ("fix the problem and change a file or add a test to run the script in redis",
         "fix problem change file add test run script", False),
        # Four telling words in one passage are enough however long the prompt is.
        ("redis kafka nginx envoy x1 x2 x3 x4 x5 x6", "redis kafka nginx envoy", True),
        # A clause is a topic of its own if it has two telling words.
        ("redis kafka. x1 x2 x3 x4", "redis kafka", True),
        ("redis kafka。x1 x2 x3 x4", "redis kafka", True),
        ("redis. x1 x2 x3 x4", "redis", False),
        # An identifier is covered by its parts.
        ("where is parseInvoiceTotal", "parse the invoice total", True),
        # A proper name needs only a third.
        ("x1 or Redis or x2", "redis", True),
        ("x1 or Redis or x2 x3", "redis", False),
        # So does a prompt that has the note's title, or two adjacent words of it.
        ("redis x1 x2", titled("Redis", "It is fast."), True),
        ("job queue x1 x2 x3", titled("Job queue sizing", "Ten workers."), True),
        ("queue job x1 x2 x3", titled("Job queue sizing", "Ten workers."), False),
        ("redis x1 x2 next step", titled("Next step for Kafka", "redis"), False),
        # The title counts in full at the start of a note, and for less further on.
        ("redis", titled("Redis sizing", "Ten gigabytes."), True),
        ("redis kafka", titled("Kafka sizing", paragraphs(*"1234", "redis")), True),
        # A word counts for more in an adjacent passage than elsewhere in the note.
        ("redis kafka nginx", paragraphs("redis", "kafka"), True),
        ("redis kafka nginx", paragraphs("redis", *"1234", "kafka"), False),
        ("redis kafka", paragraphs("redis", *"1234", "kafka"), True),
    ],
)  # fmt: skip
def test_how_much_of_a_prompt_a_passage_must_cover(ws, prompt, note, is_offered):
    store(ws, a=note)
    assert bool(offered(ws, prompt)) == is_offered


def test_a_sessions_title_does_not_name_a_subject(ws):
    write(ws, f"{SESSIONS}/a.md", titled("Redis", "It is fast."))
    assert offered(ws, "redis")
    assert not offered(ws, "redis x1 x2")


def test_a_word_that_much_of_the_store_has_weighs_little(ws):
    store(ws, a="Redis.")
    assert offered(ws, "shop redis") == []
    store(ws, b=paragraphs(*["shop"] * 40))
    assert offered(ws, "shop redis") == ["a.md"]


def test_a_frequent_name_is_not_enough_for_a_third_of_the_prompt(ws):
    store(ws, a=paragraphs(*["Acme"] * 10))
    assert offered(ws, "is Acme on x1") == []


def test_a_word_that_was_too_frequent_to_read_is_not_held_against_a_passage(ws):
    store(ws, a="Redis.", b=paragraphs(*["shop"] * 4))
    assert offered(ws, "shop redis") == []
    assert offered(ws, "shop redis", max_rows=4) == ["a.md"]


def test_several_notes_sessions_and_passages_are_offered(ws):
    for path in ("a.md", "b.md", f"{SESSIONS}/a.md", f"{SESSIONS}/b.md"):
        write(ws, path, paragraphs("redis", *"123", "redis"))
    assert len(select(ws, "redis")) == 8


def test_the_best_saved_note_comes_before_a_session_that_scores_higher(ws):
    store(ws, a=paragraphs("redis", *"123456"))
    write(ws, f"{SESSIONS}/a.md", titled("Redis", "Redis."))
    assert offered(ws, "redis") == ["a.md", f"{SESSIONS}/a.md"]


def test_a_passage_far_below_the_best_is_not_offered(ws):
    store(ws, b=paragraphs(f"redis {FILLER * 5}", *"123456"))
    assert offered(ws, "redis") == ["b.md"]
    store(ws, a=titled("Redis", "Redis."))
    assert offered(ws, "redis") == ["a.md"]


@pytest.mark.parametrize(
    ("new", "old", "is_similar"),
    [
        ("redis kafka nginx envoy", "redis kafka", True),
        ("redis kafka nginx envoy", "redis", False),
        ("We use NATS", "We use Redis", False),
        ("We use the new plan for NATS", "We use the new plan", True),
    ],
)
def test_a_similar_note_shares_enough_words_that_matter(ws, new, old, is_similar):
    store(ws, a=new, b=old)
    assert bool(similar(ws, "a.md")) == is_similar


def test_only_a_few_similar_notes_are_suggested(ws):
    store(ws, **dict.fromkeys("abcdef", "Redis holds the queues."))
    assert len(similar(ws, "a.md")) == 3
