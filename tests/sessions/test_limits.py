"""However much is said, a note keeps no more of it than docs/plugin.md states."""

import os

import pytest

from tests.support.notes import title_of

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


def test_a_paste_is_cut_short_and_the_words_around_it_stay(session, session_notes):
    session.prompt(f"Why this?\n<pasted_content>{LONG}</pasted_content>\nKeep the old schema.")
    session.reply("It is a log of crossings.")
    log = session_notes()[0].partition("\n## Turn")[2]
    assert "Keep the old schema." in log and 5 < log.count("zebra") < 30


def test_a_line_of_a_long_paste_does_not_name_the_session(session, session_notes):
    manual = "\n\n".join(f"Manage the zebra servers of river agent {n}." for n in range(80))
    session.prompt(f"It fails, see here.\n\n{manual}")
    session.edit("provider.py")
    session.reply("The provider passed a flag that the agent does not know.")
    assert "zebra" not in title_of(session_notes()[0])


def test_a_full_journal_takes_no_more_and_says_so(session, home):
    session.prompt("Count the animals at the river")
    (journal,) = home.glob("state/**/events.jsonl")
    os.truncate(journal, 16 * 2**20 + 1)
    session.edit("animals.py")
    assert journal.stat().st_size == 16 * 2**20 + 1
    assert "is full" in (home / "state/hooks.log").read_text()
