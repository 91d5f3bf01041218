"""Taking each question through its steps. A step that has been saved is never paid for again."""

from __future__ import annotations

import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks import figures
from benchmarks.download import digest
from benchmarks.errors import SetupError, describe
from benchmarks.runner.adapters import Memory
from benchmarks.runner.results import Record, Results
from benchmarks.samb import Conversation, Question, Scenario
from sayou_core.text import tokens

if TYPE_CHECKING:
    from benchmarks.runner.model import Models

Work = list[tuple[Question, Record]]

# These need no store and no queries: they mark the most and the least that a memory can give.
BOUNDS: dict[str, Callable[[Question], Sequence[Conversation]]] = {
    "oracle": lambda question: question.sources,
    "no_memory": lambda question: (),
}
_PAID = ("mem0", "zep")
_GIVE_UP_AFTER = 8  # failures in a row
_REPEAT_CHARS = 40  # a shorter line may be a label or a brace, and is kept


@dataclass
class Run:
    results: Results
    open_memory: Callable[[str, Path], Memory]
    models: Models | None  # None measures retrieval alone
    budget: int
    jobs: int
    is_verbose: bool
    resumed: int = 0  # questions that an earlier run had retrieved for
    _failures: dict[str, int] = field(default_factory=dict)  # of each step, in a row

    def adapter(self, name: str, scenarios: list[Scenario]) -> list[Record]:
        """A record for each question. One that is not finished has a `failure`."""
        records = []
        for scenario in scenarios if self.models else [_pooled(scenarios)]:
            print(f"{name}: scenario {scenario.number}", file=sys.stderr)
            basis = digest(repr(scenario.conversations).encode())
            work = [(q, self.results.load(name, q, basis)) for q in scenario.questions]
            for _, record in work:
                record.pop("failure", None)
                if not (self.models or name in _PAID):
                    record.pop("context", None)  # or a change to the ranking would not show
                self.resumed += "context" in record
            self._retrieve(name, scenario, [item for item in work if "context" not in item[1]])
            if self.models:
                self._each(self._answer_and_judge, name, work)
            records += [record for _, record in work]
        return records

    def _retrieve(self, name: str, scenario: Scenario, work: Work) -> None:
        if name in BOUNDS:
            for question, record in work:
                with self._step(name, "retrieve", record):
                    sources = BOUNDS[name](question)
                    notes = (f"[{s.path}]\n{s.note if self.models else s.text}" for s in sources)
                    self._keep(question, record, "\n\n".join(notes), [s.path for s in sources])
            return
        if self.models:
            self._each(self._write_queries, name, work)
        if not (work := [item for item in work if "failure" not in item[1]]):
            return
        with (
            tempfile.TemporaryDirectory(prefix="samb-") as home,
            closing(self.open_memory(name, Path(home))) as memory,
        ):
            with self._step(name, "store", *(record for _, record in work)):
                memory.store(scenario.conversations)
            for question, record in work:
                if "failure" not in record:
                    with self._step(name, "retrieve", record):
                        self._search(memory, question, record)

    def _write_queries(self, name: str, question: Question, record: Record) -> None:
        """Every adapter gets the same queries, so that their luck is no part of a difference."""
        assert self.models
        shared = self.results.load("queries", question, "")
        if "queries" not in shared:
            with self._step(name, "queries", record):
                shared["queries"] = self.models.queries(question)
                self.results.save("queries", shared)
        record["queries"] = shared.get("queries")

    def _search(self, memory: Memory, question: Question, record: Record) -> None:
        queries = record["queries"] if self.models else [question.text]
        start = time.perf_counter()
        contexts = [memory.recall(query, self.budget) for query in queries]
        seconds = (time.perf_counter() - start) / len(queries)
        ranked = None if self.models else memory.rank(question.text)
        self._keep(question, record, merged(contexts), ranked)
        record["retrieval_seconds"] = seconds

    def _keep(
        self, question: Question, record: Record, context: str, ranked: list[str] | None
    ) -> None:
        if not self.models and (labels := question.for_recall()):
            record.update(ranked=ranked, figures=figures.measure(labels, ranked, context))
        record.update(context=context, context_tokens=tokens.count(context))

    def _answer_and_judge(self, name: str, question: Question, record: Record) -> None:
        assert self.models
        if "context" in record and "answer" not in record:
            with self._step(name, "answer", record):
                start = time.perf_counter()
                record["answer"] = self.models.answer(question, record["context"])
                record["answer_seconds"] = time.perf_counter() - start
        if "answer" in record and "verdict" not in record:
            with self._step(name, "judge", record):
                record["verdict"] = self.models.verdict(question, record["answer"])

    def _each(self, action: Callable[[str, Question, Record], None], name: str, work: Work) -> None:
        """After an error or Ctrl-C, the calls under way are saved and no more are started."""
        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                list(pool.map(lambda item: action(name, *item), work))
            finally:
                pool.shutdown(cancel_futures=True)

    @contextmanager
    def _step(self, name: str, step: str, *records: Record) -> Iterator[None]:
        """The SDKs share no base error, and no one failure may end a run that has been paid for."""
        problem = ""
        try:
            yield
        except SetupError:
            raise
        except Exception as error:
            problem = describe(error)
        for record in records:
            if problem:
                record["failure"] = {"step": step, "error": problem}
            self.results.save(name, record)
        if problem or self.is_verbose:
            which = records[0]["id"] if len(records) == 1 else f"{len(records)} questions"
            outcome = f"failed: {problem}" if problem else _outcome(step, records[0])
            sys.stderr.write(f"  {which} {step} {outcome}\n")
        self._failures[step] = self._failures.get(step, 0) + 1 if problem else 0
        if self._failures[step] >= _GIVE_UP_AFTER:
            raise SetupError(f"{_GIVE_UP_AFTER} calls in a row failed, the last with: {problem}")


def merged(contexts: list[str]) -> str:
    """The contexts of several queries, without the lines that an earlier one has given."""
    seen: set[str] = set()
    kept = []
    for context in contexts:
        lines = context.split("\n")
        if not seen.issuperset(lines):
            kept.append("\n".join(x for x in lines if len(x) < _REPEAT_CHARS or x not in seen))
        seen.update(lines)
    return "\n\n".join(filter(None, kept))


def _pooled(scenarios: list[Scenario]) -> Scenario:
    """What `samb.recall_set` holds: every conversation, undated, and no tasks."""
    return Scenario(
        " ".join(scenario.number for scenario in scenarios),
        tuple(replace(each, when=None) for s in scenarios for each in s.conversations),
        tuple(each for s in scenarios for each in s.questions if each.for_recall()),
    )


def _outcome(step: str, record: Record) -> str:
    if step == "judge":
        return (
            f"{record['verdict']['score']}/3: {tokens.one_line(record['verdict']['reason'], 200)}"
        )
    if step == "answer":
        return tokens.one_line(record["answer"], 200)
    return f"{record['context_tokens']} tokens" if step == "retrieve" else "done"
