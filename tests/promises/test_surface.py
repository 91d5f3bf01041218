from tests.promises import surface


def test_nothing_public_has_gone_and_nothing_is_public_by_accident():
    pinned, now = set(surface.PINNED.read_text("utf-8").splitlines()), set(surface.lines())
    assert sorted(pinned - now) == [], "these are promised to every later release"
    assert sorted(now - pinned) == [], "promise these: python -m tests.promises.surface"
