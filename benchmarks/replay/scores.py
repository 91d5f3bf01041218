"""The figures of a replay, as docs/benchmarks.md defines them. Each is the mean of its marks."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from benchmarks.replay.player import Json, Told

NAMES = ("titled", "recap", "handover", "far", "on_topic", "rules", "briefing", "tokens")
_SAMPLE_BYTES, _SAMPLE_EVERY = 32, 16
_NEAR, _RULE_AGE = 3, 5  # in sessions

Marks = dict[str, list[float]]


def score(sessions: list[Json], told: list[list[Told]], titles: dict[str, str]) -> Marks:
    marks: Marks = defaultdict(list)
    earlier: dict[str, bytes] = {}
    for number, (session, items) in enumerate(zip(sessions, told, strict=True)):
        labels = session["labels"]
        quotes = {item: _quoted_sessions(item.text, earlier) for item in items}
        briefing = "".join(item.text for item in items if not item.prompts)
        if labels["gist"]:
            terms = [term for spellings in labels["gist"] for term in spellings]
            marks["titled"].append(_holds(titles.get(session["id"], ""), terms))
        if number:
            gist = sessions[number - 1]["labels"]["gist"]
            marks["recap"] += [_holds(briefing, spellings) for spellings in gist]
        if labels["continues"]:
            early = (quotes[item] for item in items if _is_by_first_prompt(item))
            marks["handover"].append(any(each & set(labels["continues"]) for each in early))
        if far := set(labels["related"]).difference(list(earlier)[-_NEAR:]):
            marks["far"].append(any(each & far for each in quotes.values()))
        offered = (quotes[i] for i in items if i.event != "SessionStart" and i.tool != "Bash")
        marks["on_topic"] += [other in labels["related"] for other in set().union(*offered)]
        everything = "".join(item.text for item in items)
        if number >= _RULE_AGE:
            rules = sessions[number - _RULE_AGE]["labels"]["rules"]
            marks["rules"] += [_holds(everything, [rule]) for rule in rules]
        marks["briefing"].append(_tokens(briefing))
        marks["tokens"].append(_tokens(everything))
        earlier[session["id"]] = b"\n".join(map(_letters, _said_in(session)))
    return marks


def _is_by_first_prompt(item: Told) -> bool:
    return item.prompts == 0 or (item.prompts, item.event) == (1, "UserPromptSubmit")


def _tokens(text: str) -> float:
    return len(text.encode("utf-8", "replace")) / 4


def _letters(text: str) -> bytes:
    return re.sub(r"[\W_]", "", text.lower()).encode("utf-8", "replace")


def _holds(text: str, terms: Iterable[str]) -> bool:
    letters = _letters(text)
    return any(_letters(term) in letters for term in terms)


def _quoted_sessions(text: str, earlier: dict[str, bytes]) -> set[str]:
    """Those that are the only source of at least two samples of `text`."""
    letters, sources = _letters(text), Counter[str]()
    for start in range(0, len(letters) - _SAMPLE_BYTES + 1, _SAMPLE_EVERY):
        sample = letters[start : start + _SAMPLE_BYTES]
        having = [session for session, said in earlier.items() if sample in said]
        sources.update(having if len(having) == 1 else ())
    return {session for session, count in sources.items() if count >= 2}


def _said_in(session: Json) -> Iterator[str]:
    """File paths and the output of commands that passed are left out: many sessions share them."""
    for event in session["events"]:
        yield event.get("text", "")
        yield from _texts([v for name, v in event.get("input", {}).items() if name != "file_path"])
        if event.get("name") != "Bash" or "error" in event:
            yield from _texts([event.get("output"), event.get("error"), event.get("result")])


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _texts(member)
