"""The exact results of the three-way merge, which every release must reproduce."""

import pytest

from sayou_core.sync import diff3

MARKS = {"<": "<<<<<<< sayou: ada", "=": "=======", ">": ">>>>>>> sayou: bo"}


def lines(short):
    """Each word is a line. `<`, `=` and `>` are conflict marks, and a leading `#` is a comment."""
    return [
        f"# {MARKS.get(word[1:], word[1:])}" if word.startswith("#") else MARKS.get(word, word)
        for word in short.split()
    ]


def merge(base, first, second):
    return diff3.merge(base, first, second, ("ada", "bo"))


@pytest.mark.parametrize(
    ("base", "first", "second", "merged"),
    [
        pytest.param("a b c", "a b C", "A b c", "A b C", id="separate edits"),
        pytest.param("a b", "A b", "a B", "A B", id="edits of neighbouring lines"),
        pytest.param("a", "a x", "a y", "a x y", id="insertions at one place"),
        pytest.param("a", "a x y", "a x", "a x y", id="the first insertion includes the second"),
        pytest.param("a", "a y", "a x y", "a x y", id="the second insertion includes the first"),
        pytest.param("a", "x", "x y", "x < = y >", id="one replacement includes the other"),
        pytest.param("a b", "b", "A b", "< = A > b", id="a deleted line is edited"),
        pytest.param("a", "p x q", "p y q", "p < x = y > q", id="shared lines are not marked"),
        pytest.param("a b c", "x", "a B c", "< x = a B c >", id="an edit inside a larger one"),
        pytest.param("", "x", "y", "< x = y >", id="no base"),
        pytest.param(
            "--- ---", "--- x ---", "--- y ---", "--- #< x #= #y #> ---", id="in frontmatter"
        ),
        pytest.param("--- --- a", "--- --- x", "--- --- y", "--- --- < x = y >", id="below it"),
        pytest.param("--- a", "--- x --- z", "--- y", "--- < x --- z = y >", id="across its end"),
    ],
)
def test_what_a_merge_gives(base, first, second, merged):
    assert merge(lines(base), lines(first), lines(second)) == (lines(merged), "<" in merged)


@pytest.mark.parametrize(("length", "has_conflict"), [(2000, False), (2001, True)])
def test_blank_lines_separate_edits_only_within_2000_changed_lines(length, has_conflict):
    def text(word):
        return [f"{word} {n}" if n % 2 == 0 or n == length - 1 else "" for n in range(length)]

    base, rewritten, one_blank_filled = text("old"), text("new"), text("old")
    one_blank_filled[1] = "filled"
    _, found = merge(base, rewritten, one_blank_filled)
    assert found == has_conflict


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("first", "second", "kept"),
    [(True, False, "a x b"), (False, True, "a z b"), (True, True, "a x y z b")],
)
def test_choosing_resolves_nested_conflicts(first, second, kept, newline):
    text = newline.join(lines("a < < x = y > = z > b"))
    assert diff3.choose(text, first=first, second=second) == newline.join(lines(kept))
