"""SAMB, by the Pixell team: scenarios of conversations with an agent, and questions about them."""

from __future__ import annotations

import json
import re
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path, PurePosixPath
from typing import Any

from benchmarks import download
from benchmarks.errors import SetupError

ARCHIVE = "sayou-0.2.2.tar.gz"
SHA256 = "7bab5130565575b9f6625b4e44dba5d77008fdb7183730d95f23ca0e91ba5079"
CACHE = Path(__file__).resolve().parent.parent / ".tools" / "data"

_FILES = "[0-9][0-9]-*.json"
_FIRST_DAY = datetime(2026, 1, 1)  # SAMB only counts days, and memories want dates
_FILLER = frozenset(
    """
    about and any are for from had has not some than that the there they this was when where which
    with would you
    """.split()
)


@dataclass(frozen=True)
class Conversation:
    path: str
    text: str  # as one Markdown note
    messages: tuple[tuple[str, str], ...] = ()  # role and content
    when: datetime | None = None

    @property
    def note(self) -> str:
        return (
            f"---\ndate: {self.when:%Y-%m-%d %H:%M}\n---\n{self.text}" if self.when else self.text
        )


@dataclass(frozen=True)
class Question:
    id: str
    type: str
    text: str
    answer: str
    sources: tuple[Conversation, ...]
    required: tuple[str, ...]  # what a task's answer must bring up

    @property
    def is_task(self) -> bool:
        return self.type == "task"

    def for_recall(self) -> dict[str, Any] | None:
        """As a question of a recall set. None for a task, or with no words to look for."""
        said = _words(" ".join(source.text for source in self.sources))
        terms = (_words(self.answer) & said) - _words(self.text) - _FILLER
        terms = {term for term in terms if len(term) > 2 or term.isdigit()}
        if self.is_task or not terms:
            return None
        return {"text": self.text, "notes": [s.path for s in self.sources], "terms": sorted(terms)}


@dataclass(frozen=True)
class Scenario:
    number: str
    conversations: tuple[Conversation, ...]
    questions: tuple[Question, ...]


def is_in(folder: Path) -> bool:
    return any(folder.rglob(_FILES)) or (folder / ARCHIVE).is_file()


def load(folder: Path | None) -> list[Scenario]:
    """From the scenarios' files or the archive under `folder`. With no folder, it is fetched."""
    if folder is None:
        files = _unpack(download.release_file("sayou", ARCHIVE, SHA256, CACHE))
    elif not is_in(folder):
        raise SetupError(
            f"{folder} has neither SAMB's files (01-….json) nor {ARCHIVE}. "
            "Leave out --data to fetch them."
        )
    elif paths := sorted(folder.rglob(_FILES)):
        # The unpacked archive may have other files named like these.
        paths = [path for path in paths if path.parent.name == "generated"] or paths
        files = ((path.name, path.read_bytes()) for path in paths)
    else:
        files = _unpack(folder / ARCHIVE)
    scenarios: dict[str, Scenario] = {}
    for name, data in sorted(files):
        if (number := name[:2]) in scenarios:
            raise SetupError(f"There are two scenarios {number}. Name a folder with one of each.")
        try:
            scenarios[number] = _scenario(number, json.loads(data))
        except (ValueError, KeyError, TypeError, OverflowError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise SetupError(f"{name} is not a SAMB scenario: {cause}. See docs/samb.md.") from None
    return list(scenarios.values())


def recall_set(scenarios: list[Scenario]) -> list[dict[str, Any]]:
    """All the conversations in one store, so that each is a distraction for the others."""
    notes = {each.path: each.text for scenario in scenarios for each in scenario.conversations}
    questions = [each.for_recall() for scenario in scenarios for each in scenario.questions]
    return [{"name": "samb", "notes": notes, "questions": list(filter(None, questions))}]


def _unpack(archive: Path) -> Iterator[tuple[str, bytes]]:
    """Only read: nothing of the archive is written out, built or run."""
    if download.digest(archive.read_bytes()) != SHA256:
        raise SetupError(f"{archive} does not have the SHA-256 {SHA256}. Download it again.")
    with tarfile.open(archive) as tar:
        for member in tar:
            path = PurePosixPath(member.name)
            if path.match(f"dataset/generated/{_FILES}") and (file := tar.extractfile(member)):
                yield path.name, file.read()


def _scenario(number: str, given: dict[str, Any]) -> Scenario:
    conversations = {each["id"]: _conversation(number, each) for each in given["sessions"]}
    questions = tuple(
        Question(
            id=f"{number}-{position:02}",
            type=str(each["type"]),
            text=str(each["question"]),
            answer=str(each["answer"]),
            sources=tuple(conversations[name] for name in each["evidence_sessions"]),
            required=tuple(each["required_evidence"] if each["type"] == "task" else ()),
        )
        for position, each in enumerate(given["qa_pairs"], 1)
    )
    return Scenario(number, tuple(conversations.values()), questions)


def _conversation(number: str, given: dict[str, Any]) -> Conversation:
    messages = tuple((str(each["role"]), str(each["content"])) for each in given["messages"])
    text = "\n\n".join([f"# {given['user_request']}", *map(": ".join, messages)])
    clock = datetime.strptime(given.get("time") or "12:00 PM", "%I:%M %p")
    when = _FIRST_DAY + timedelta(given["day"] - 1, hours=clock.hour, minutes=clock.minute)
    return Conversation(f"s{number}/{given['id']}.md", text, messages, when)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", text.lower()))
