"""What a change from another copy is refused for. test_faults.py has more, through a whole sync."""

import pytest

from sayou_core.store.change import KV, LINK
from sayou_core.store.content import digest
from sayou_core.sync import verify
from sayou_core.sync.pack import ChangeSet, Item
from tests.sync.test_remotes import change, notes

EDGE = '["a.md","b.md","reference"]'


@pytest.mark.parametrize(
    ("item", "data"),
    [
        (Item(change("a.md", b"x"), absent=("no hash",)), b"x"),
        (Item(change("a.md", b"x", content="no hash")), b"x"),
        (Item(change("a.md", b"x", source=5)), b"x"),
        (Item(change("a.md", b"x", time=True)), b"x"),
        (Item(change("a.md", b"x", meta={"moved_from": "a//b.md"})), b"x"),
        (Item(change("a.md", b"x", meta={"generated": "[]"})), b"x"),
        (Item(change("k", b"\xff", KV)), b"\xff"),
        (Item(change(EDGE, b'{"context":5}', LINK)), b'{"context":5}'),
    ],
)
def test_a_malformed_change_is_refused_with_its_content(item, data):
    sent = notes(good=b"good")
    sent.extend(ChangeSet([item], {digest(data): data}))
    valid, refused = verify.split_valid(sent)
    assert valid == notes(good=b"good") and list(refused) == [item.change.id]


def test_a_content_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(verify, "MAX_BYTES", 4)
    valid, _ = verify.split_valid(notes(fits=b"1234", large=b"12345"))
    assert valid == notes(fits=b"1234")


def test_the_deletion_of_a_link_is_valid():
    sent = ChangeSet([Item(change(EDGE, None, LINK))])
    assert verify.split_valid(sent) == (sent, {})
