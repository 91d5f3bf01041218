import pytest

from sayou_core.workspace import graph
from sayou_core.workspace.write import delete, move, write


def outgoing(ws, path):
    return [link["target_path"] for link in graph.links(ws, path)["outgoing"]]


def incoming(ws, path):
    return [link["source_path"] for link in graph.links(ws, path)["incoming"]]


@pytest.mark.parametrize(
    "text",
    [
        "[[Road map]]",
        "[[road MAP.md|the plan]]",
        "| [[Road map\\|in a table]] |",
        "![[Road map#Next steps]]",
        "[[2026/Road map#^block]]",
        "[[plans/2026/Road map]]",
        "[[The Plan]]",
        "[label](../plans/2026/Road%20map.md#next)",
        "[label](<Road map.md>)",
        '---\nrelated: ["/plans/2026/Road map.md"]\n---\n',
        '---\nUp: "[[Road map]]"\n---\n',
        "---\nparent: [[Road map]]\n---\n",
    ],
)
def test_a_link_resolves_before_its_target_exists_and_after_both_move(ws, text):
    write(ws, "notes/a.md", text)
    write(ws, "plans/2026/Road map.md", "---\naliases: [the plan]\n---\n")
    assert outgoing(ws, "notes/a.md") == ["plans/2026/Road map.md"]
    move(ws, "plans/2026/Road map.md", "archive/old.md")
    move(ws, "archive/old.md", "archive/older.md")
    move(ws, "notes/a.md", "x/y/z.md")
    assert (outgoing(ws, "x/y/z.md"), incoming(ws, "archive/older.md")) == (
        ["archive/older.md"],
        ["x/y/z.md"],
    )


def test_what_is_no_link(ws):
    text = "```\n[[x]]\n```\n`[[y]]` - [x] done\n> [!tip]\n"
    text += "[a](https://x.example) [b](mailto:a@b) [[#here]] [c](#here)"
    write(ws, "a.md", text)
    assert outgoing(ws, "a.md") == []


def test_the_nearest_of_several_namesakes_wins(ws):
    for path in ("deep/er/db.md", "top/db.md", "projects/one/d/db.md", "projects/two/db.md"):
        write(ws, path, "")
    sources = ("a.md", "deep/er/a.md", "projects/one/a.md", "projects/three/a.md")
    for path in sources:
        write(ws, path, "[[db]] [[missing]]")
    assert [outgoing(ws, path) for path in sources] == [
        ["top/db.md", "missing.md"],
        ["deep/er/db.md", "deep/er/missing.md"],
        ["projects/one/d/db.md", "projects/one/missing.md"],
        ["top/db.md", "projects/three/missing.md"],
    ]


def test_added_links_follow_the_file_not_the_name(ws):
    for path in ("a.md", "b.md"):
        write(ws, path, path)
    assert [graph.add(ws, "a.md", "b.md", "parent")["created"] for _ in range(2)] == [True, False]
    move(ws, "b.md", "c.md")
    write(ws, "b.md", "another note")
    assert (outgoing(ws, "a.md"), incoming(ws, "b.md")) == (["c.md"], [])
    assert graph.remove(ws, "a.md", "c.md", "parent")["deleted"]
    assert outgoing(ws, "a.md") == []


def test_traverse_and_graph(ws):
    for path, text in {
        "a.md": "[[b]]",
        "b.md": "[[c]]",
        "c.md": "[[a]] [[d]]",
        "d.md": "[[e]]",
    }.items():
        write(ws, path, text)
    reached = [sorted(graph.traverse(ws, "a.md", depth=n)["nodes"]) for n in range(3)]
    assert reached == [["a.md"], ["a.md", "b.md", "c.md"], ["a.md", "b.md", "c.md", "d.md"]]
    assert graph.graph(ws)["most_connected"][0] == {"path": "c.md", "connections": 3}
    delete(ws, "c.md")
    assert graph.graph(ws)["link_types"] == {"reference": 3}
