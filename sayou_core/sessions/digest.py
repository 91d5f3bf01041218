"""A session so far, reduced to a bounded size, and the log lines that its events give."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Any, TypedDict

from sayou_core.sessions import commands, log
from sayou_core.text import dates, markdown, vocabulary
from sayou_core.text.terms import terms
from sayou_core.text.tokens import clip, one_line

_MAX_FILES, _MAX_COMMITS, _MAX_FAILING = 100, 20, 5
_MAX_STEPS = 40  # logged per turn; a long autonomous turn keeps its first and last
_POLITENESS = r"(?i)^(?:(?:hi|hey|hello|ok|okay|so|now|please|(?:can|could|would) you)[ ,!.]+)+"


class Digest(TypedDict):
    started: int
    updated: int
    branch: str | None
    turns: int
    opening: str  # the request that the session is named after
    asked: str  # the last request of any weight
    outcome: str
    files: list[str]
    commits: list[str]
    failing: list[dict[str, Any]]
    has_substance: bool
    # The turn in progress.
    prompt: str
    reply: str
    is_open: bool
    is_aside: bool
    did_work: bool


def empty(started: int) -> Digest:
    return Digest(
        started=started, updated=started, branch=None, turns=0, opening="", asked="", outcome="",
        files=[], commits=[], failing=[], has_substance=False,
        prompt="", reply="", is_open=False, is_aside=False, did_work=False,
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


def title(digest: Digest) -> str:
    if digest["opening"]:
        return _headline(digest["opening"])
    if digest["commits"]:
        return clip(digest["commits"][0].partition(" ")[2], 80)
    if digest["files"]:
        return clip(f"Changes to {', '.join(digest['files'][:3])}", 80)
    return _headline(digest["outcome"] or digest["asked"]) or "Shell commands"


def _start_turn(digest: Digest, time: int) -> str:
    digest["turns"] += 1
    same_day = dates.local(time) == dates.local(digest["started"])
    clock = dates.local(time, "%H:%M" if same_day else "%Y-%m-%d %H:%M")
    return log.turn_heading(digest["turns"], clock)


def _message(digest: Digest, event: dict[str, Any]) -> str:
    kind, text = event["kind"], event.get("text", "")
    if kind == "aside":
        digest["is_aside"] = True
    elif kind == "prompt":
        digest["branch"] = event.get("branch") or digest["branch"]
        digest.update({"prompt": _prose(text), "reply": ""})
        digest.update({"is_open": True, "is_aside": False, "did_work": False})
        if _telling_words(text) or not digest["asked"]:
            digest["asked"] = digest["prompt"]
        if _telling_words(text):
            digest["opening"] = digest["opening"] or digest["prompt"]
        digest["has_substance"] |= len(_telling_words(text)) >= 2
        return f"{_start_turn(digest, event['time'])}\n\n{log.quote(log.ASKED, text)}"
    elif kind == "compaction":
        digest["has_substance"] = True
        return f"### Compaction summary\n\n{log.quote(log.SUMMARY, text)}"
    elif kind == "reply":
        digest["is_open"] = False
        if text and not digest["is_aside"] and _prose(text) != digest["reply"]:
            return _reply(digest, text, event["time"])
    return ""


def _reply(digest: Digest, text: str, time: int) -> str:
    digest["reply"] = _prose(text)
    # "Thanks" and "You're welcome" must not replace what the session achieved.
    answers_a_request = digest["prompt"] == digest["asked"] or digest["did_work"]
    if answers_a_request or len(text) > 200 or not digest["outcome"]:
        digest["outcome"] = digest["reply"]
    enough = 3 if digest["opening"] else 6
    digest["has_substance"] |= len(_telling_words(f"{digest['prompt']} {text}")) >= enough
    heading = "" if digest["turns"] else f"{_start_turn(digest, time)}\n\n"
    return heading + log.quote(log.REPLY, text)


def _steps(digest: Digest, events: list[dict[str, Any]]) -> str:
    digest.update({"has_substance": True, "did_work": True, "is_open": True, "is_aside": False})
    if len(digest["prompt"].split()) >= 3:
        digest["opening"] = digest["opening"] or digest["prompt"]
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
        return f"- Changed {log.code(event['path'])}"
    if event["kind"] == "commit":
        if (commit := f"{event['sha']} {event['subject']}") in digest["commits"]:
            return ""
        digest["commits"] = [*digest["commits"], commit][-_MAX_COMMITS:]
        return f"- Committed {commit}"
    text, outcome = event["text"], event["outcome"]
    if outcome in ("ok", "failed"):
        unsettled = [f for f in digest["failing"] if not commands.settles(text, f["text"])]
        digest["failing"] = (unsettled + [event] * (outcome == "failed"))[-_MAX_FAILING:]
    ending = {"failed": f"failed{log.failure(event)}", "started": "started in the background"}
    return f"- Ran {log.code(text)}: {ending.get(outcome, outcome)}"


def _telling_words(text: str) -> set[str]:
    return set(filter(vocabulary.is_telling, terms(text.replace("[private]", ""))))


def _prose(text: str) -> str:
    """One line without code blocks: the opening, and the end, where next steps tend to be."""
    lines = [line.text for line in markdown.scan(text.split("\n")) if not line.is_code]
    lines = [re.sub(r"^\s*(?:#+|[-*>]) +", "", line).strip() for line in lines]
    lines = [line for line in lines if re.search(r"\w", line)] or [text]
    # A line's end is a sentence's end, and must stay one once the lines are joined.
    stops = [line + "." * (line[-1].isalnum() or line[-1] == "`") for line in lines[:-1]]
    whole = " ".join(" ".join([*stops, lines[-1]]).split())
    if len(whole) <= 520:
        return whole
    ending = re.split(r"(?<=[.!?]) ", whole[-200:], maxsplit=1)
    return f"{clip(whole, 320)} {ending[1] if ending[1:] else whole[-200:].partition(' ')[2]}"


def _headline(prose: str) -> str:
    sentences = re.split(r"(?<=[.!?])\s+|(?<=[。！？])", re.sub(_POLITENESS, "", prose))
    first = next((sentence for sentence in sentences if _telling_words(sentence)), sentences[0])
    return one_line("".join(filter(str.isprintable, first)).rstrip(".:"), 80)
