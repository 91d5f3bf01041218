import json

STORE = "silo-0.3"


def test_memories_tags_and_relations_arrive_once(sayou, source, home):
    old = source(STORE)
    expected = json.loads((old / "expected.json").read_bytes())
    assert sayou.json("import", "silo", old, "--dry-run")["added"] == 20
    assert not (home / "workspaces").exists()
    assert [sayou.json("import", "silo", old)["added"] for _ in range(2)] == [20, 0]

    listed = {f["path"]: f for f in sayou.json("file", "list", "memories")["files"]}
    assert len(listed) == len(expected["memories"])
    for memory in expected["memories"]:
        file = listed[f"memories/{memory['id']}.md"]
        assert (file["frontmatter"]["tags"], file["updated_at"]) == (
            memory["tags"],
            memory["created_at"],
        )
        assert sayou("file", "read", file["path"]).stdout.endswith(f"---\n{memory['content']}\n")
    rows = sayou.json("sql", "SELECT * FROM tag_relations")["rows"]
    assert sorted(rows) == sorted(
        [edge["source"].lower(), edge["target"].lower(), edge["relation"], edge["weight"]]
        for edge in expected["explicit_edge_rows"]
    )


def test_a_memory_lands_in_its_project_and_bad_ones_are_reported(sayou, source, repo, folder):
    def prepare(old):
        text = f"---\r\nid: abc\r\ntags: x\r\nsource: {repo}\r\n---\r\nCafé"
        (old / "memories/abc.md").write_bytes(text.encode("cp1252"))
        (old / "memories/bad.md").write_text("no header")
        (old / "graph.db").write_text("garbage" * 999)

    report = sayou.json("import", "silo", source(STORE, prepare), code=1)
    assert (report["added"], [f["item"] for f in report["failed"]]) == (11, ["graph.db", "bad.md"])
    (warning,) = report["warnings"]
    assert warning["item"] == "abc.md" and "Windows-1252" in warning["message"]
    assert sayou("file", "read", f"{folder}/memories/abc.md").stdout.endswith("Café\n")
