import json
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from sayou_core.errors import InvalidInputError
from sayou_core.text import frontmatter
from sayou_core.text.decode import split_lines, well_formed
from sayou_core.workspace import (
    audit,
    check,
    chunks,
    folders,
    graph,
    grep,
    overview,
    read,
    records,
    search,
    sql,
    write,
)
from sayou_core.workspace.project_dir import ProjectDir
from tests.fuzz.inputs import fuzzed, json_values, spliced

KEYS = "title date tags aliases type id supersedes files hashes importance valid_to errors origin"
KEYS = [*KEYS.split(), "kind", "created", "updated", "links", "triggers", "summary", "<<"]
YAML = spliced(
    *("[", "]", "{", "}", ", ", ": ", "\n  - ", "\n  ", "&a ", "*a", "? ", "|", ">", "#", "!!int "),
    *("null", "true", "1e999", "nan", "-1", "0001-01-01", "9999-12-31", "2031-13-45", "T25:00"),
    *("[[b]]", "a.md", "record", "session", "fix", '"\\ud83d"', '"\\0"', "---", "...", "%YAML"),
    max_size=5,
)
HEADERS = st.lists(st.tuples(st.sampled_from(KEYS), YAML).map(": ".join), max_size=5).map("\n".join)
BODIES = spliced("# ", "\n", "```", "[[", "]]", "|", "[a](", ")", "%ff", "#", "===", "b.md", "../")
QUERIES = spliced(
    *("redis", "queues", " ", " AND ", " NOT ", "NEAR(", ")", "(", "^", ":", "+", "C#", "{", "}"),
    *("[", "]", "?", "**", "|", "yesterday", "last ", "week", " ago", "may ", "0000", "9999", "31"),
    *(">=", "<", "!", "2026-02-30", " days", "(?", "\\p{", "SELECT ", ";"),
    max_size=8,
)


@fuzzed
@given(HEADERS)
def test_a_header_gives_fields_that_json_can_hold_or_a_warning(header):
    found = frontmatter.parse(split_lines(well_formed(f"---\n{header}\n---\nBody\n")))
    stored = json.dumps(found.fields, allow_nan=False, ensure_ascii=False).encode()
    assert json.loads(stored) == found.fields
    assert bool(found.warning) != bool(found.body_start)


@fuzzed
@given(st.dictionaries(st.sampled_from(KEYS), json_values(YAML)).map(json.dumps) | HEADERS, BODIES)
def test_any_note_is_kept_as_given_and_can_be_used(ws, header, body):
    project_dir = ProjectDir.here(ws.settings.home)
    text = well_formed(f"---\n{header}\n---\nThe zebra crossed.\n\n{body}")
    write.write(ws, "a.md", text)
    assert read.read(ws, "a.md", token_budget=None)["content"] == text
    assert chunks.outline(ws, "a.md")["path"] == "a.md"
    assert grep.grep(ws, "zebra crossed")["total_files"] == 1
    answers = [search.search(ws, query="zebra"), search.recall(ws, "zebra"), graph.graph(ws)]
    answers += [overview.schema(ws), folders.list_folder(ws, "/"), records.index(ws, project_dir)]
    json.dumps(answers, allow_nan=False, ensure_ascii=False).encode()
    write.delete(ws, "a.md")
    assert check._index_is_sound(ws)


@fuzzed
@given(QUERIES)
def test_no_words_in_a_query_hide_the_one_that_matches(ws, query):
    write.write(ws, "a.md", "---\ntags: [redis, queues]\n---\nThe zebra chose Redis for queues.")
    assert search.search(ws, query=f"{query} zebra")["total"] == 1
    assert chunks.search(ws, f"{query} zebra")["total"] == 1
    assert len(search.recall(ws, f"zebra {query}", token_budget=100)["context"]) <= 400


@fuzzed
@given(QUERIES, json_values(QUERIES))
def test_a_pattern_filter_or_date_is_answered_or_refused(ws, text, value):
    write.write(ws, "a.md", "---\ntags: [redis]\nn: 3\n---\nWe chose Redis for queues.")
    for ask in (
        lambda: grep.grep(ws, text, regex=True),
        lambda: folders.glob(ws, text),
        lambda: search.search(ws, query=text, path_pattern=text),
        lambda: search.search(ws, filters={"n": value, text: value}),
        lambda: search.recall(ws, "redis", as_of=text),
        lambda: search.recall(ws, text, tags=[text], project=text),
        lambda: audit.audit(ws, since=text, agent_id=text),
        lambda: sql.sql(ws, f"SELECT {text}"),
    ):
        with suppress(InvalidInputError):
            assert json.dumps(ask(), ensure_ascii=False).encode().startswith(b"{")
