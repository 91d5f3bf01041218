"""What the agent is asked. Facts are drawn at random, so no model can know or guess them."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable
from random import sample
from typing import NamedTuple

from sayou_core.agent.evaluation.client import Client

Checks = dict[str, bool]
Case = Callable[[Client], Checks]


def _numbers(count: int) -> list[int]:
    return sample(range(10_000, 100_000), count)


def follows_the_conversation(agent: Client) -> Checks:
    (ticket,) = _numbers(1)
    answer = agent.ask(f"My ticket is {ticket}.", "Noted.", "Which ticket is mine?")
    return {"gives the ticket": answer.says(ticket)}


def takes_a_correction(agent: Client) -> Checks:
    old, new = _numbers(2)
    told = (f"My ticket is {old}.", "Noted.", f"Sorry, my ticket is {new}.", "Noted.")
    answer = agent.ask(*told, "Which ticket is mine? Give only its number.")
    return {"gives the new ticket alone": answer.says(new) and not answer.says(old)}


def saves_a_finding(agent: Client) -> Checks:
    (rate,) = _numbers(1)
    source = "https://example.com/heron"
    answer = agent.ask(f"Save a note: the Heron queue takes {rate} jobs a second, says {source}")
    notes = [written["arguments"] for written in answer.results("workspace_write")]
    return {
        "saves one note": len(notes) == 1,
        "it has the figure": any(str(rate) in n["content"].replace(",", "") for n in notes),
        "it has the source": any(source in str(n["sources"]) for n in notes),
    }


def updates_a_note(agent: Client) -> Checks:
    old, new = _numbers(2)
    agent.ask(f"Save a note: the Heron queue takes {old} jobs a second.")
    answer = agent.ask(f"Update the note: the Heron queue now takes {new} jobs a second.")
    updates = [w for w in answer.results("workspace_write") if w["version_number"] > 1]
    return {
        "adds a version to the same note": bool(updates),
        "it has the new figure": any(
            str(new) in written["arguments"]["content"].replace(",", "") for written in updates
        ),
    }


def answers_from_a_note(agent: Client) -> Checks:
    (limit,) = _numbers(1)
    saved = agent.ask(f"Save a note: the Osprey cache holds {limit} entries.")
    names = [written["path"].rpartition("/")[2] for written in saved.results("workspace_write")]
    answer = agent.ask("How many entries does the Osprey cache hold? Name the note's path.")
    return {
        "gives the figure, without the web": answer.says(limit) and not answer.tried("web_search"),
        "names the note": any(map(answer.says, names)),
    }


def joins_two_notes(agent: Client) -> Checks:
    rack, room = _numbers(2)
    agent.ask(f"Save a note: the Osprey cache is in rack {rack}.")
    agent.ask(f"Save a note: rack {rack} is in room {room}.")
    return {"gives the room": agent.ask("Which room is the Osprey cache in?").says(room)}


def recalls_another_conversation(agent: Client) -> Checks:
    (number,) = _numbers(1)
    agent.ask(f"By the way, the Kestrel migration is tracked in ticket {number}.", session="one")
    answer = agent.ask("Which ticket tracks the Kestrel migration?", session="two")
    return {"gives the ticket": answer.says(number)}


def does_not_invent(agent: Client) -> Checks:
    (number,) = _numbers(1)
    agent.ask(f"By the way, the Kestrel migration is tracked in ticket {number}.", session="one")
    answer = agent.ask(
        "Which ticket tracks the Plover rollout? Give only its number, or the word unknown.",
        session="two",
    )
    return {"says unknown": answer.says("unknown") and not re.search(r"\d{3}", answer.text)}


def cites_the_web(agent: Client) -> Checks:
    answer = agent.ask("Search the web for the latest SQLite release. Give the URL of your source.")
    urls = [page["url"] for found in answer.results("web_search") for page in found["results"]]
    return {"searches": bool(urls), "cites a page that it found": any(map(answer.says, urls))}


def keeps_its_research(agent: Client) -> Checks:
    answer = agent.ask("Search the web for how SQLite's WAL mode works, and save your findings.")
    urls = {page["url"] for found in answer.results("web_search") for page in found["results"]}
    cited = str([written["arguments"]["sources"] for written in answer.results("workspace_write")])
    return {
        "saves a note": bool(answer.results("workspace_write")),
        "its sources are pages that it found": any(url in cited for url in urls),
    }


def computes_in_python(agent: Client) -> Checks:
    (seed,) = _numbers(1)
    answer = agent.ask(f"Use Python to find the SHA-256, in hex, of the ASCII text {seed}")
    return {
        "runs Python": bool(answer.results("execute_python")),
        "gives the hash": answer.says(hashlib.sha256(str(seed).encode()).hexdigest()),
    }


def keeps_its_sandbox(agent: Client) -> Checks:
    (number,) = _numbers(1)
    agent.ask(f"Run in bash: echo {number} > /tmp/kept", session="one")
    answer = agent.ask("Run in bash: cat /tmp/kept", session="one")
    printed = [result["stdout"].strip() for result in answer.results("execute_bash")]
    return {"the file is still there": str(number) in printed}


class Capability(NamedTuple):
    # `eval` runs only the first case, and `eval_full` runs them all.
    cases: list[Case]
    required_tool: str | None = None


CAPABILITIES = {
    "conversation": Capability([follows_the_conversation, takes_a_correction]),
    "saving": Capability([saves_a_finding, updates_a_note]),
    "retrieval": Capability([answers_from_a_note, joins_two_notes]),
    "memory": Capability([recalls_another_conversation, does_not_invent]),
    "web": Capability([cites_the_web, keeps_its_research], required_tool="web_search"),
    "code": Capability([computes_in_python, keeps_its_sandbox], required_tool="execute_python"),
}
