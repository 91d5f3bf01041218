"""Editing a configuration file changes what was asked, and nothing else."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayou_core.errors import InvalidInputError
from sayou_core.hosts.documents import Document

ENTRY = {"command": 'C:\\a "b"/é', "env": {"A": "1"}, "args": ["x"]}


def document(text, syntax="JSON5"):
    return Document("config", syntax, text.encode())


def test_an_addition_follows_the_files_style():
    config = document('{\n\t"a": 1 // one\n}\n')
    config.put(["b", "c"], [2])
    assert config.text == '{\n\t"a": 1, // one\n\t"b": {\n\t\t"c": [\n\t\t\t2\n\t\t]\n\t}\n}\n'


def test_json5_is_read():
    text = r"{a: 'it\'s \x41', $b: +.5, c: 0x1F, d: [1., -Infinity,], 'e': '//', /* } */ f: null}"
    expected = {"a": "it's A", "$b": 0.5, "c": 31, "d": [1, float("-inf")], "e": "//", "f": None}
    assert document(text).get() == expected


GAPS = st.sampled_from(["", " ", "\n", "\n\n  ", " // c, }\n", '/* "c" ] */', "\t", "\r\n"])


@st.composite
def texts(draw, depth=0):
    """Generate an object or a list, with comments and spaces wherever they are allowed."""
    is_object = not depth or draw(st.booleans())
    items = []
    for number in range(draw(st.integers(0, 3))):
        is_nested = depth < 2 and draw(st.booleans())
        value = draw(texts(depth + 1) if is_nested else st.sampled_from(["1", '"//x"', "'},'"]))
        label = f'"k{number}"{draw(GAPS)}:' if is_object else ""
        items.append(f"{draw(GAPS)}{label}{draw(GAPS)}{value}{draw(GAPS)}")
    inside = ",".join(items) + "," * bool(items and draw(st.booleans())) + draw(GAPS)
    return f"{{{inside}}}" if is_object else f"[{inside}]"


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(texts())
def test_adding_and_deleting_keeps_every_value_and_comment(text):
    config = document(text)
    before, inner = json.dumps(config.get()), config.get("k0")
    places = [["new"]] + [["k0", "new"]] * isinstance(inner, dict)
    for keys in places + ([["k0", len(inner)]] if isinstance(inner, list) else []):
        config.put(keys, ENTRY)
        assert document(config.text).get(*keys) == ENTRY
        config.delete(keys)
        assert json.dumps(document(config.text).get()) == before
        assert re.sub(r"\s", "", config.text) == re.sub(r"\s", "", text)
    if inner is not None:
        config.delete(["k0"])
        assert "k0" not in document(config.text).get()


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment\n",
        'a = nan\n\n[mcp_servers.b]\ncommand = "b" # why\n\n# About c\n[c]\nd = 1\n',
        "[mcp_servers]\n",
        "[mcp_servers.a]\nx = 1\n[b]\n[mcp_servers.c]\ny = 1\n",
        'mcp_servers.a.command = "a"\nb = 1\n',
        'mcp_servers = {a = {command = "a"}}\n',
        'a = """\n[mcp_servers.x]\n"""\n',
    ],
)
def test_toml_comes_back_as_it_was(text):
    config = document(text, "TOML")
    config.put(["mcp_servers", "sayou"], ENTRY)
    assert document(config.text, "TOML").get("mcp_servers", "sayou") == ENTRY
    config.delete(["mcp_servers", "sayou"])
    assert config.text.replace(" ", "") == text.replace(" ", "")


def test_a_comment_after_our_toml_table_stays():
    ours = '[mcp_servers.sayou]\ncommand = "a"\n[mcp_servers.sayou.env]\nA = "1"\n'
    config = document(f"a = 1\n\n{ours}\n# About b\n[b]\n", "TOML")
    config.delete(["mcp_servers", "sayou"])
    assert config.text == "a = 1\n\n# About b\n[b]\n"


@pytest.mark.parametrize(
    ("syntax", "text", "cause"),
    [
        ("JSON", "{\n// c\n}", "Comments are not allowed here: line 2"),
        ("JSON with comments", '{"a": 1,\n}', "trailing comma is not allowed here: line 1"),
        ("JSONC", "{a: 1}", "name in quotes"),
        ("JSON5", "{a: 1 b: 2}", "Expected , or }"),
        ("JSON5", "{a: [1,", "Expected a value"),
        ("JSON5", "{} /* open", "end of the file"),
        ("JSON", "[]", "does not hold an object"),
        ("TOML", "a = \n", "line 1"),
    ],
)
def test_what_the_host_cannot_read_is_refused(syntax, text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        document(text, syntax)
