"""The signals that order notes and passages. In each test, one signal alone decides."""

import math

import pytest

from sayou_core.search import catalog
from sayou_core.search.catalog import Scope
from sayou_core.search.ranking.rank import Ranking
from sayou_core.workspace.search import recall, search
from sayou_core.workspace.write import write
from tests.search.helpers import (
    FILLER,
    SESSIONS,
    found,
    line_scores,
    paragraphs,
    recalled,
    scores,
    store,
    write_days_ago,
)


def test_words_side_by_side_beat_words_apart(ws):
    store(
        ws,
        a="The rate of new sign-ups this year has no upper limit.",
        b="The rate limit of new sign-ups this year has no upper.",
    )
    assert found(ws, "rate limit") == ["b.md", "a.md"]


def test_a_rare_word_counts_for_more_than_a_frequent_one(ws):
    store(ws, a="Kafka.", b="Kafka.", c="Kafka.", z="Redis.")
    assert found(ws, "kafka redis")[0] == "z.md"


def test_of_a_notes_passages_the_one_with_the_rarer_word_is_best(ws):
    store(ws, a=paragraphs("Redis", *"1234", "Kafka", *"5678"), b=paragraphs(*["Kafka"] * 3))
    hits = search(ws, query="kafka redis")["results"]
    assert next(hit["snippet"] for hit in hits if hit["path"] == "a.md").startswith("Redis")


def test_a_word_that_few_notes_have_counts_for_more_however_often_they_repeat_it(ws):
    # Both words are in five passages. "Kafka" is in five notes, and "Redis" in two.
    store(ws, **dict.fromkeys("abcde", "Kafka."), y=paragraphs(*["Redis"] * 4), z="Redis.")
    score = scores(ws, "kafka redis")
    assert score["z"] > score["a"]


def test_a_short_passage_beats_a_long_one(ws):
    store(ws, a=f"Redis. {FILLER}", b="Redis.")
    assert found(ws, "redis") == ["b.md", "a.md"]


def test_a_short_note_beats_a_long_one_with_the_same_passage(ws):
    store(ws, a=paragraphs("Redis", *"123456"), b=paragraphs("Redis", "1"))
    assert found(ws, "redis") == recalled(ws, "redis") == ["b.md", "a.md"]


def test_a_note_that_returns_to_a_word_beats_one_that_mentions_it_once(ws):
    store(ws, a=paragraphs("Redis", *"123456"), b=paragraphs("Redis", *"12345", "Redis"))
    score = scores(ws, "redis")
    assert score["b"] > 1.1 * score["a"]


def test_a_word_in_the_title_counts_for_more_than_one_in_another_passage(ws):
    store(ws, a=paragraphs("Redis", *"12345", "Redis"))
    store(ws, b="---\ntitle: Redis\n---\n" + paragraphs("Redis", *"123456"))
    assert found(ws, "redis") == ["b.md", "a.md"]


def test_words_in_one_passage_beat_the_same_words_in_two(ws):
    store(ws, a=paragraphs("Redis", *"1234", "Kafka"))
    store(ws, b=paragraphs("Redis, and a long way after it, Kafka", *"12345"))
    assert found(ws, "redis kafka") == ["b.md", "a.md"]


def test_a_match_brings_its_neighbours_and_favours_those_after_it(ws):
    store(ws, a=paragraphs("1", "3", "Redis", "7", "9", *["later"] * 6))
    score = line_scores(ws, "redis")
    assert score[5] > score[7] > score[3] > score[9]
    assert score.keys().isdisjoint([1, 21])


def test_a_lead_in_brings_the_code_that_it_introduces(ws):
    lead_in = "After a long discussion with everybody, this is the invoice schema"
    for name, mark in (("a", "."), ("b", ":")):
        write(ws, f"{name}.md", f"{lead_in}{mark}\n\n```sql\nCREATE TABLE {name} (cents INT)\n```")
    code = [
        hit["path"] for hit in recall(ws, "invoice schema")["results"] if "cents" in hit["text"]
    ]
    assert code == ["b.md", "a.md"]


def test_the_rest_of_a_long_block_belongs_to_its_start(ws):
    start, rest = f"Redis. {FILLER * 6}", FILLER * 2
    store(ws, a=f"{start}\n\n{rest}", b=f"{start}\n{rest}")
    rests = [hit["path"] for hit in recall(ws, "redis")["results"] if hit["text"] == rest]
    assert rests == ["b.md", "a.md"]


def test_what_follows_a_question_outranks_what_follows_a_statement(ws):
    opening = "The people from billing were wondering about the broker for the invoices"
    for name, mark in (("a.md", "."), ("b.md", "?")):
        write(ws, name, f"{opening}{mark}\n\nRabbitMQ, as {name} says.")
    replies = [hit["path"] for hit in recall(ws, "broker")["results"] if "Rabbit" in hit["text"]]
    assert replies == ["b.md", "a.md"]


def test_a_question_far_from_the_end_of_its_passage_has_been_answered_already(ws):
    store(ws, **{n: f"Redis{mark} {FILLER * 2}\n\nNext." for n, mark in (("a", "."), ("b", "?"))})
    after = {h["path"]: h["score"] for h in recall(ws, "redis")["results"] if h["text"] == "Next."}
    assert after["a.md"] == after["b.md"]


def test_age_breaks_ties_but_does_not_beat_a_better_match(ws):
    write_days_ago(ws, 900, "a.md", "Invoices are numbered per region.")
    write_days_ago(ws, 30, "b.md", "Invoices are numbered per client.")
    write(ws, "c.md", "Invoices are numbered per tenant.")
    assert found(ws, "invoices numbered") == ["c.md", "b.md", "a.md"]
    assert found(ws, "invoices region")[0] == "a.md"


@pytest.mark.parametrize(
    ("path", "head"),
    [
        ("a.md", "importance: 4"),
        (f"{SESSIONS}/a.md", ""),
        ("projects/other/a.md", ""),
        ("old.md", ""),
    ],
    ids=["unimportant", "session", "other project", "superseded"],
)
def test_what_a_note_is_can_lower_its_score(ws, path, head):
    write(ws, path, f"---\n{head}\n---\nRedis.")
    write(ws, "new.md", "---\nsupersedes: old.md\n---\nKafka.")
    (hit,) = search(ws, query="redis", near="shop", explain=True)["results"]
    assert hit["score"] < hit["explain"]["relevance"]


def test_an_important_note_is_read_ahead_of_many_that_match_as_well(ws):
    write(ws, "z.md", "---\nimportance: 9\n---\nRedis.")
    store(ws, **{f"n{n}": "Redis." for n in range(12)})
    assert found(ws, "redis", limit=1) == ["z.md"]


@pytest.mark.parametrize(("limit", "rivals"), [(1, 2), (4, 7)])
def test_more_notes_are_read_than_are_asked_for(ws, limit, rivals):
    # Only reading a note's text shows that its passage is the shortest.
    write(ws, "z.md", "Redis.")
    store(ws, **{f"n{n}": f"Redis. {FILLER}" for n in range(rivals)})
    assert found(ws, "redis", limit=limit)[0] == "z.md"


def by_meaning(ws, query, closeness):
    """Ranks as if each passage that starts with a key of `closeness` were that close."""
    with ws.searching() as index:
        meaning = {
            passage.id: close
            for note_id in catalog.ids(index, Scope())
            for passage in catalog.passages(index, note_id)
            for start, close in closeness.items()
            if passage.text.startswith(start)
        }
        return Ranking(index, query, meaning=meaning).best(Scope(), 9)


def test_a_passage_that_is_close_in_meaning_leads_its_note(ws):
    store(ws, a=paragraphs("One", "Two", "Three", "Close", "Five"))
    (hit,) = by_meaning(ws, "redis", {"Close": 1})
    assert hit.passages[0].text.startswith("Close")


def test_closeness_in_meaning_lifts_the_rest_of_the_note(ws):
    store(ws, a=paragraphs("Redis", *"12345"), b=paragraphs("Redis", *"1234", "Close"))
    hits = by_meaning(ws, "redis", {"Close": 1})
    score = {hit.note.path: p.score for hit in hits for p in hit.passages if p.roots}
    assert score["b.md"] > score["a.md"]


def test_a_question_that_is_close_in_meaning_does_not_favour_its_answer(ws):
    store(ws, a=f"Close. {FILLER}.\n\nNext.", b=f"Close. {FILLER}?\n\nNext.")
    first, second = (hit.passages[1].score for hit in by_meaning(ws, "redis", {"Close": 1}))
    assert first == second


def test_recall_quotes_more_notes_the_larger_its_budget(ws):
    store(ws, **{f"n{n}": f"Redis {n}." for n in range(20)})
    assert len(recalled(ws, "redis", token_budget=100)) == 8
    assert len(recalled(ws, "redis", token_budget=2000)) == 20


def test_recall_leaves_out_what_is_far_below_the_best(ws):
    store(ws, a="Redis eviction latency spikes hourly.", b=f"Redis. {FILLER}")
    query = "redis eviction latency spikes hourly"
    assert (found(ws, query), recalled(ws, query)) == (["a.md", "b.md"], ["a.md"])


def test_recall_fills_its_budget_past_a_passage_that_does_not_fit(ws):
    store(ws, a="Redis queues.", b=f"Redis queues. {FILLER * 5}", c="Redis.")
    assert recalled(ws, "redis queues") == ["a.md", "b.md", "c.md"]
    assert recalled(ws, "redis queues", token_budget=40) == ["a.md", "c.md"]


def test_recall_quotes_what_sessions_repeat_only_once(ws):
    for name in "ab":
        write(ws, f"{SESSIONS}/{name}.md", "The job queue runs on Redis now.")
    assert recalled(ws, "redis") == [f"{SESSIONS}/a.md"]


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


def test_the_few_notes_in_scope_are_found_among_hundreds_that_match_better(ws):
    for number in range(300):
        write(ws, f"other/{number}.md", "Redis queues.")
    write(ws, "mine/one.md", "Redis is a cache.")
    write(ws, "mine/both.md", "Redis holds the queues.")
    write(ws, "mine/none.md", "Postgres has the accounts.")
    assert found(ws, "redis queues", path_pattern="mine/*") == ["mine/both.md", "mine/one.md"]


def test_counting_the_matches_first_changes_no_score(ws):
    for number in range(9):
        write(ws, f"{number}.md", "Redis queues." if number % 3 else "Redis caches pages.")
        write(ws, f"filler/{number}.md", "Nothing of note.")

    def ranked(**options):
        with ws.searching() as index:
            notes = Ranking(index, "redis pages", **options).best(Scope(), 9)
        return [(note.note.path, note.score) for note in notes]

    assert len(ranked()) == 9
    # A query counts first if its limit is under half of the rows, of which there are 36.
    assert ranked(max_rows=12) == ranked()
