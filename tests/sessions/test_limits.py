"""However much is said, a note keeps no more of it than docs/plugin.md states."""

import pytest

LONG = " ".join(f"The zebra number {n} crosses the river at dawn." for n in range(3000))


@pytest.mark.parametrize(
    ("limit", "step"),
    [
        pytest.param(10_000, lambda s: s.prompt(LONG), id="prompt"),
        pytest.param(10_000, lambda s: s.use("ExitPlanMode", {}, {"plan": LONG}), id="plan"),
        pytest.param(8000, lambda s: s.reply(LONG), id="reply"),
        pytest.param(12_000, lambda s: s.compact(LONG), id="compaction"),
        pytest.param(2000, lambda s: s.interject(LONG), id="mid-turn message"),
        pytest.param(1200, lambda s: s.say(LONG), id="remark"),
        pytest.param(300, lambda s: s.run(f"make {LONG[:5000]}"), id="command"),
        pytest.param(
            2500,
            lambda s: s.use("Agent", {}, {"content": [{"type": "text", "text": LONG}]}),
            id="report",
        ),
    ],
)
def test_a_long_text_is_cut_to_its_limit(session, session_notes, limit, step):
    session.prompt("Count the animals at the river")
    step(session)
    session.edit("animals.py")
    session.reply("They are counted.")
    log = session_notes()[0].partition("\n## Turn")[2]
    kept = "".join(line for line in log.splitlines() if "zebra" in line)
    assert "zebra number 0 " in kept
    assert limit / 2 < len(kept) < limit + 100  # with the line's label
