import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayou_core.errors import AccessDeniedError, InvalidInputError
from sayou_core.text import dates, frontmatter, markdown, paths, tokens
from sayou_core.text.decode import decode, split_lines
from sayou_core.text.seen import Seen

seeded = settings(derandomize=True, deadline=None, database=None)


def header(text):
    return frontmatter.parse(split_lines(text), strict=True)


@pytest.mark.parametrize("title", ["no", "3.10", "0123", "12:30", "2031-13-45", "a --- b"])
def test_values_that_only_look_typed_stay_text(title):
    assert header(f"---\ntitle: {title}\n---\n").fields == {"title": title}


def test_plain_numbers_and_booleans_are_typed():
    fields = header("---\na: 1\nb: 2.5\nc: true\nd: null\ne: '1'\nf: [x, 2]\n---\n").fields
    assert fields == {"a": 1, "b": 2.5, "c": True, "d": None, "e": "1", "f": ["x", 2]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\na: 1\ntitle: Fix: cart total\n---\n", "line 3"),
        ("---\n- a\n---\n", "key: value"),
        ("---\na: 1\n", "closing"),
        ("---\na: \0\n---\n", "character"),
    ],
)
def test_a_bad_header_is_body_with_a_warning(text, cause):
    found = header(text)
    assert (found.fields, found.body_start) == ({}, 0)
    assert cause in found.warning


def test_a_header_counts_only_at_the_top():
    assert header("\n\n---\na: 1\n---\n").fields == {"a": 1}
    assert header("text\n---\na: 1\n---\n").fields == {}
    assert header("---\n---\nbody") == ({}, 2, None)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("yaml", "cause"),
    [(BOMB, "expands"), ("a: " + "[" * 100_000, "nested"), ("a: " + "x" * 300_000, "KiB")],
    ids=["aliases", "depth", "size"],
)
def test_a_header_past_a_limit_is_refused(yaml, cause):
    with pytest.raises(InvalidInputError, match=cause):
        header(f"---\n{yaml}\n---\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_read_in_the_encodings_that_editors_save(encoding):
    assert decode("café – naïve".encode(encoding)) == "café – naïve"


def test_only_newlines_end_lines():
    assert split_lines("a\r\nb\u2028c\x0cd\re\n") == ["a", "b\u2028c\x0cd", "e"]


def test_a_heading_in_code_is_no_heading():
    lines = split_lines("# One\n````\n# no\n```\n# no\n````\n## Two ##\ntext")
    assert markdown.sections(lines) == [("One", 1, 1, 6), ("Two", 2, 7, 8)]


@seeded
@given(
    st.lists(st.sampled_from(["", "# H", "```", "a b", "word. " * 30, "long " * 300, "東" * 900]))
)
def test_passages_quote_every_word_at_its_line(lines):
    found = list(markdown.passages(lines))
    assert "".join("".join(p.text for p in found).split()) == "".join("".join(lines).split())
    for passage in found:
        assert passage.text in "\n".join(lines[passage.line_start - 1 : passage.line_end])


@seeded
@given(st.text(), st.integers(0, 20))
def test_fit_gives_the_longest_start_within_the_budget(text, budget):
    start = tokens.fit(text, budget)
    assert text.startswith(start)
    assert tokens.count(start) <= budget
    assert start == text or tokens.count(text[: len(start) + 1]) > budget


@pytest.mark.parametrize("path", ["../x", "a/../../x", "..\\x", "/etc/passwd", "C:\\x.md", "~/x"])
def test_a_path_cannot_leave_the_workspace(path):
    with pytest.raises(AccessDeniedError):
        paths.file_path(path)


def test_paths_have_one_spelling():
    assert paths.file_path("/notes//./cafe\u0301.md/") == "notes/café.md"


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.md", ["a.md"]),
        ("**/*.md", ["a.md", "x/b.md", "x/y/[c].md"]),
        ("x/**", ["x/b.md", "x/y/[c].md"]),
        ("x/?.md", ["x/b.md"]),
        ("**/[c].md", ["x/y/[c].md"]),
        ("x/**.md", ["x/b.md", "x/y/[c].md"]),
    ],
)
def test_globs(pattern, expected):
    assert [p for p in ("a.md", "x/b.md", "x/y/[c].md") if paths.matches(pattern, p)] == expected


@pytest.mark.parametrize(
    "text", ["2026-03-14", "2026/3/14", "14.03.2026", "3/14/2026", "March 14, 2026", "14 Mar 2026"]
)
def test_spellings_of_a_day(text):
    assert str(dates.parse_day(text)) == "2026-03-14"


def test_an_ambiguous_day_is_not_guessed():
    with pytest.raises(InvalidInputError, match="2026-03-31"):
        dates.parse_moment("01/02/2026")


def test_a_sentence_is_recognised_in_another_wrapping():
    seen = Seen()
    seen.add("- Outcome: Prices are integer cents now. More follows here, too.")
    quoted = "> **Reply:** Prices are integer cents now. Refunds are still floats."
    assert seen.remove_from(quoted) == "> **Reply:** … Refunds are still floats."
