import gzip
import json
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayou_core.errors import InvalidInputError
from sayou_core.store.change import MERGE, Change, canonical
from sayou_core.store.content import digest
from sayou_core.sync import bundle, pack
from sayou_core.system import settings
from sayou_core.workspace import (
    audit,
    check,
    graph,
    kv,
    purge,
    search,
    tags,
    versions,
    write,
)
from sayou_core.workspace.core import Workspace
from tests.fuzz.inputs import fuzzed, garbled, json_values, mutated, spliced

META = "type generated annotates anchors conflict moved_from moved_to ttl expires import version_id"
TEXT = spliced("a.md", "b.md", "file", "kv", "link", "tag", "purge", "merge", "1", "{}", max_size=2)


@pytest.fixture
def sound(ws, tmp_path):
    """A bundle with a change of every kind."""
    write.write(ws, "a.md", "---\nfiles: [x.py]\n---\n" + "We chose Redis for queues.\n" * 5)
    write.write(ws, "a.md", "A canary7.", append=True)
    write.copy(ws, "a.md", "b.md")
    write.move(ws, "b.md", "c.md")
    graph.add(ws, "a.md", "c.md")
    kv.put(ws, "k", [1], ttl_seconds=10**6)
    tags.link(ws, "redis", "queues", "RELATED_TO")
    purge.purge(ws, text="canary7")
    return Path(bundle.export(ws, str(tmp_path / "sound"))["file"]).read_bytes()


@contextmanager
def importing(data):
    """Whatever is taken, the workspace stays sound and keeps its own note."""
    with (
        tempfile.TemporaryDirectory(dir=".") as folder,
        Workspace(settings.load()._replace(home=str(Path(folder).resolve()))) as ws,
    ):
        write.write(ws, "mine.md", "The zebra is mine.")
        Path(folder, "bundle").write_bytes(data)
        with suppress(InvalidInputError, pack.NewerPackError):
            bundle.take(ws, f"{folder}/bundle")
        yield ws
        assert check.check(ws, repair=False)["problems"] == []
        assert search.search(ws, query="zebra")["total"] == 1


@fuzzed
@given(st.data())
def test_a_garbled_bundle_adds_only_changes_that_were_in_it(sound, data):
    packed = st.one_of(garbled(sound), garbled(gzip.decompress(sound)).map(gzip.compress))
    with importing(data.draw(packed)) as ws:
        taken = ws.history.select("SELECT * FROM changes WHERE key != 'mine.md'")
        assert {change.id for change in taken if change.source != MERGE} <= set(
            pack.decode(sound).ids
        )


@fuzzed
@given(st.data())
def test_a_change_that_matches_its_id_is_refused_or_harmless(sound, data):
    parcel = pack.decode(sound)
    place = data.draw(st.sampled_from(range(len(parcel.items))))
    record = json.loads(parcel.items[place].record())
    values = TEXT | json_values(TEXT).map(json.dumps)
    record["meta"] |= data.draw(st.dictionaries(st.sampled_from(META.split()), values, max_size=2))
    if data.draw(st.booleans()):
        edges = json_values(TEXT).map(lambda value: json.dumps({"weight": value}))
        content = data.draw(values | edges).encode(errors="replace")
        record["content"] = digest(content)
        parcel.contents[digest(content)] = content
    if data.draw(st.booleans()):
        record = data.draw(mutated(record, TEXT))
    with suppress(TypeError, KeyError, UnicodeError):
        record["id"] = digest(canonical([record[name] for name in Change._fields[2:10]]).encode())
    lines = [b'{"sayou_pack":1}\n', json.dumps(record).encode() + b"\n"]
    for name, content in parcel.contents.items():
        lines += [json.dumps({"hash": name, "size": len(content)}).encode() + b"\n", content]
    extra = gzip.compress(b"".join([*lines, b'{"end":1}\n']))
    with importing(pack.encode(pack.decode(sound)) + extra + pack.encode(pack.ChangeSet())) as ws:
        answers = [kv.list_items(ws), graph.graph(ws), audit.audit(ws)]
        answers += [versions.history(ws, head.key) for head in ws.history.all_current()]
        answers.append(search.recall(ws, "redis queues"))
        json.dumps(answers, allow_nan=False, ensure_ascii=False).encode()


TAGS = '["redis","queues","RELATED_TO"]'


@pytest.mark.parametrize(
    ("kind", "key", "content", "meta"),
    [
        ("tag", TAGS, '{"weight":NaN}', {}),
        ("tag", TAGS, f'{{"weight":{10**30}}}', {}),
        ("tag", '{"a":1,"b":1,"c":1}', '{"weight":1}', {}),
        ("link", '["mine.md","\\ud83d","x"]', '{"context":null}', {}),
        ("file", "b.md", "---\nfiles: x\n---", {"anchors": '{"project":"\\ud83d","hashes":{}}'}),
        ("file", "b.md", "b", {"generated": '{"tags":NaN}'}),
        ("file", "b.md", "b", {"generated": f'{{"a":{"[" * 400}{"]" * 400}}}'}),
        ("kv", "k", "1", {"ttl": "9" * 30, "expires": str(10**17)}),
    ],
)
def test_a_change_that_would_break_every_later_read_is_refused(kind, key, content, meta):
    name = digest(content.encode())
    change = Change(0, "", kind, key, name, (), 5, "bo", None, meta, 0)
    item = pack.Item(change._replace(id=change.computed_id()))
    data = pack.encode(pack.ChangeSet([item], {name: content.encode()})) + pack.encode(
        pack.ChangeSet()
    )
    with importing(data) as ws:
        assert ws.history.head(key, kind) is None
