"""A session so far, reduced to a bounded size, and the log lines that its events give."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Any, TypedDict

from sayou_core.capture import commands
from sayou_core.sessions import note_format
from sayou_core.text import dates, markdown, vocabulary
from sayou_core.text.terms import terms
from sayou_core.text.tokens import clip, one_line

_MAX_FILES, _MAX_COMMITS, _MAX_FAILING = 100, 20, 5
_MAX_STEPS = 40  # logged per turn; a long autonomous turn keeps its first and last
_POLITENESS = r"(?i)^(?:(?:hi|hey|hello|ok|okay|so|now|please|(?:can|could|would) you)[ ,!.]+)+"
_SIGN_OFF = (
    r"(?i)(?<=[.!?]) (?:(?:just |please )?let me know if (?:you(?:'d| would)? "
    r"(?:like|need|want|have) any|there(?:'s| is) anything)|is there anything else"
    r"|hope (?:this|that) helps)[\w ']{0,40}[.!?]?$"
)
_ASSENT = frozenset("go ahead look looks sound sounds good great fine continue proceed try".split())
_CHATTER, _TALK, _EDITS = range(3)


class Turn(TypedDict):
    asked: str
    reply: str
    weight: int  # _CHATTER, _TALK or _EDITS
    ran_commands: bool


class Digest(TypedDict):
    started: int
    updated: int
    branch: str | None
    commit: str | None
    turns: int
    # Both are the weightiest turns so far: the first names the session, the last is its outcome.
    opening: Turn
    main: Turn
    latest: Turn
    files: list[str]
    commits: list[str]
    failing: list[dict[str, Any]]
    has_substance: bool
    is_open: bool  # the latest turn has no reply yet
    is_aside: bool


def empty(started: int) -> Digest:
    return Digest(
        started=started, updated=started, branch=None, commit=None, turns=0,
        opening=_turn(""), main=_turn(""), latest=_turn(""),
        files=[], commits=[], failing=[], has_substance=False, is_open=False, is_aside=False,
    )  # fmt: skip


def absorb(digest: Digest, events: Iterable[dict[str, Any]]) -> str:
    """Update `digest`, and give the Markdown to append to the note's log."""
    blocks: list[str] = []
    for is_step, group in groupby(events, lambda e: e["kind"] in ("file", "command", "commit")):
        run = list(group)
        digest["updated"] = run[-1]["time"]
        if is_step:
            if not digest["turns"]:
                blocks.append(_start_turn(digest, run[0]["time"]))
            blocks.append(_steps(digest, run))
        else:
            blocks += (_message(digest, event) for event in run)
    return "".join(f"\n{block}\n" for block in blocks if block)


def afterword(digest: Digest) -> Turn | None:
    """The latest turn, if it came after the outcome and is more than a courtesy."""
    latest = digest["latest"]
    matters = latest["ran_commands"] or latest["weight"] or telling_words(latest["reply"])
    return latest if latest != digest["main"] and (matters or digest["is_open"]) else None


def title(digest: Digest) -> str:
    if digest["opening"]["asked"]:
        return _headline(digest["opening"]["asked"])
    if digest["commits"]:
        return clip(digest["commits"][0].partition(" ")[2], 80)
    if digest["files"]:
        return clip(f"Changes to {', '.join(digest['files'][:3])}", 80)
    return _headline(digest["main"]["reply"]) or "Shell commands"


def _start_turn(digest: Digest, time: int) -> str:
    digest["turns"] += 1
    same_day = dates.local(time) == dates.local(digest["started"])
    clock = dates.local(time, "%H:%M" if same_day else "%Y-%m-%d %H:%M")
    return note_format.turn_heading(digest["turns"], clock)


def _turn(asked: str) -> Turn:
    return Turn(asked=asked, reply="", weight=_CHATTER, ran_commands=False)


def _message(digest: Digest, event: dict[str, Any]) -> str:
    kind, text = event["kind"], event.get("text", "")
    if kind == "aside":
        digest["is_aside"] = True
    elif kind == "prompt":
        digest["branch"] = event.get("branch") or digest["branch"]
        digest["commit"] = event.get("commit")
        digest.update({"is_open": True, "is_aside": False})
        # "Yes, go ahead" carries on with the request before it.
        words = set(terms(text.replace("[private]", ""))) - _ASSENT
        content = [word for word in words if not vocabulary.is_stop(word)]
        is_request = len(content) > 1 or any(map(vocabulary.is_telling, content))
        digest["latest"] = _turn(prose(text) if is_request else digest["latest"]["asked"])
        _weigh(digest, _TALK if len(telling_words(text)) > 1 else _CHATTER, is_final=False)
        return (
            f"{_start_turn(digest, event['time'])}\n\n{note_format.quote(note_format.ASKED, text)}"
        )
    elif kind == "compaction":
        digest["has_substance"] = True
        return f"### Compaction summary\n\n{note_format.quote(note_format.SUMMARY, text)}"
    elif kind == "reply":
        was_open, digest["is_open"] = digest["is_open"], False
        if text and not digest["is_aside"] and prose(text) != digest["latest"]["reply"]:
            return _reply(digest, text, event["time"], was_open)
    return ""


def _reply(digest: Digest, text: str, time: int, was_open: bool) -> str:
    # A reply to nothing, as after a background task's notice, must not replace the outcome.
    is_afterword = not was_open and bool(digest["main"]["reply"])
    if is_afterword:
        digest["latest"] = _turn("")
    latest = digest["latest"]
    latest["reply"] = prose(text)
    said = len(telling_words(text))
    is_talk = said >= 5 or (said >= 2 and bool(telling_words(latest["asked"])))
    if not is_afterword:
        _weigh(digest, _TALK if is_talk else _CHATTER)
    heading = "" if digest["turns"] else f"{_start_turn(digest, time)}\n\n"
    return heading + note_format.quote(note_format.REPLY, text)


def _weigh(digest: Digest, weight: int, *, is_final: bool = True) -> None:
    """The latest turn has shown this much weight. A bare question does not unseat an outcome."""
    latest, main, opening = digest["latest"], digest["main"], digest["opening"]
    latest["weight"] = max(latest["weight"], weight)
    digest["has_substance"] |= latest["weight"] > _CHATTER
    if not main["reply"] or (is_final and latest["weight"] >= main["weight"]):
        digest["main"] = latest.copy()
    if latest["asked"] and (latest["weight"] > opening["weight"] or not opening["asked"]):
        digest["opening"] = latest.copy()


def _steps(digest: Digest, events: list[dict[str, Any]]) -> str:
    digest.update({"has_substance": True, "is_open": True, "is_aside": False})
    digest["latest"]["ran_commands"] = True
    has_edits = any(event["kind"] == "file" for event in events)
    _weigh(digest, _EDITS if has_edits else _CHATTER, is_final=False)
    lines = [_step(digest, event) for event in events]
    # Of repeats the last is kept, so that the order still shows how things were left.
    lines = list(dict.fromkeys(filter(None, reversed(lines))))[::-1]
    if (extra := len(lines) - _MAX_STEPS) > 1:
        middle = lines[10 : 10 + extra]
        kept = [line for line in middle if not line.startswith("- Ran")][: 5 * _MAX_STEPS]
        lines[10 : 10 + extra] = [*kept, f"- … and {extra - len(kept)} more steps"]
    return "\n".join(lines)


def _step(digest: Digest, event: dict[str, Any]) -> str:
    if event["kind"] == "file":
        others = [path for path in digest["files"] if path != event["path"]]
        digest["files"] = [*others, event["path"]][-_MAX_FILES:]
        return f"- Changed {note_format.code(event['path'])}"
    if event["kind"] == "commit":
        if (commit := f"{event['sha']} {event['subject']}") in digest["commits"]:
            return ""
        digest["commits"] = [*digest["commits"], commit][-_MAX_COMMITS:]
        return f"- Committed {commit}"
    text, outcome = event["text"], event["outcome"]
    if outcome in ("ok", "failed"):
        unsettled = [f for f in digest["failing"] if not commands.settles(text, f["text"])]
        digest["failing"] = (unsettled + [event] * (outcome == "failed"))[-_MAX_FAILING:]
    ending = {
        "failed": f"failed{note_format.failure(event)}",
        "started": "started in the background",
        "unknown": "outcome not shown",
    }
    return f"- Ran {note_format.code(text)}: {ending.get(outcome, outcome)}"


def telling_words(text: str) -> set[str]:
    return set(filter(vocabulary.is_telling, set(terms(text.replace("[private]", "")))))


def prose(text: str, whole_up_to: int = 520) -> str:
    """One line without code blocks: the opening, and the end, where next steps tend to be."""
    lines = [line.text for line in markdown.scan(text.split("\n")) if not line.is_code]
    lines = [re.sub(r"^\s*(?:#+|[-*>]) +", "", line).strip() for line in lines]
    lines = [line for line in lines if re.search(r"\w", line)] or [text]
    # A line's end is a sentence's end, and must stay one once the lines are joined.
    stops = [line + "." * (line[-1].isalnum() or line[-1] == "`") for line in lines[:-1]]
    whole = re.sub(_SIGN_OFF, "", " ".join(" ".join([*stops, lines[-1]]).split()))
    if len(whole) <= whole_up_to:
        return whole
    ending = re.split(r"(?<=[.!?]) ", whole[-200:], maxsplit=1)
    return f"{clip(whole, 320)} {ending[1] if ending[1:] else whole[-200:].partition(' ')[2]}"


def _headline(text: str) -> str:
    sentences = re.split(r"(?<=[.!?])\s+|(?<=[。！？])", re.sub(_POLITENESS, "", text))
    first = next(filter(_says_something, sentences), sentences[0])
    if first == sentences[0] and re.search(r"(?i)you\W+$", text[: text.find(first)]):
        first = first.rstrip("?")  # without its "can you", it is no longer a question
    return one_line("".join(filter(str.isprintable, first)).rstrip(".:"), 80)


def _says_something(sentence: str) -> bool:
    """A request can be all everyday words, as "add sorting by name" is."""
    content = {term for term in terms(sentence) if not vocabulary.is_stop(term)} - _ASSENT
    return len(content) > 2 or bool(telling_words(sentence))
