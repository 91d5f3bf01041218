"""`python -m benchmarks.runner.cli`"""

from __future__ import annotations

import argparse
import os
import re
import sys
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from benchmarks import figures, samb
from benchmarks.download import digest
from benchmarks.errors import SetupError
from benchmarks.runner import report
from benchmarks.runner.adapters import Memory
from benchmarks.runner.results import Results
from benchmarks.runner.run import BOUNDS, Run

ADAPTERS = ["sayou", "mem0", "zep", "silo", *BOUNDS]
_KEYS = {"mem0": "OPENAI_API_KEY", "zep": "ZEP_API_KEY"}


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.runner.cli", description="Compares memories; see docs/samb.md."
    )
    add = parser.add_argument
    add("--data", type=Path, metavar="DIR", help="SAMB's files; fetched if left out")
    add("--adapter", nargs="+", choices=ADAPTERS, default=["sayou", *BOUNDS])
    add("--scenario", nargs="+", metavar="NN", help="such as 01 03; all if left out")
    add("--answer-model", default="gpt-4o-mini", metavar="M", help="also writes the queries")
    add("--judge-model", default="gpt-4o", metavar="M")
    add("--no-llm", action="store_true", help="only the retrieval figures")
    add("--budget", type=_positive, default=figures.BUDGET, metavar="N", help="tokens a query")
    add("--jobs", type=_positive, default=4, metavar="N", help="calls to the model at once")
    add("--out", type=Path, metavar="DIR", help="where to save the run, or resume it from")
    add("--verbose", action="store_true", help="show each step of each question")
    return parser


def main(arguments: list[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    if options.no_llm and options.budget != figures.BUDGET:
        parser().error(f"the retrieval figures are defined at a --budget of {figures.BUDGET}")
    try:
        return _run(options)
    except (SetupError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped. The same command resumes.", file=sys.stderr)
        return 130


def _run(options: argparse.Namespace) -> int:
    _check_keys(options)
    scenarios = _chosen(samb.load(options.data), options.scenario)
    name = "retrieval" if options.no_llm else f"{options.answer_model}--{options.judge_model}"
    folder = options.out or Path("samb-results", re.sub(r"[^\w.-]", "_", name))
    with ExitStack() as stack:
        models = None
        settings = {
            "answer_model": options.answer_model,  # mem0 extracts with it, even under --no-llm
            "budget": options.budget,
            "embedding_provider": os.environ.get("SAYOU_EMBEDDING_PROVIDER", ""),
            "embedding_model": os.environ.get("SAYOU_EMBEDDING_MODEL", ""),
        }
        if not options.no_llm:
            from benchmarks.runner.model import PROMPTS, Models

            models = stack.enter_context(closing(Models(options.answer_model, options.judge_model)))
            settings["judge_model"] = options.judge_model
            settings["prompts"] = digest("".join(PROMPTS).encode())[:16]
        results = Results(folder, settings)
        memory = partial(_open, options.answer_model, settings["embedding_provider"])
        run = Run(results, memory, models, options.budget, options.jobs, options.verbose)
        records = {name: run.adapter(name, scenarios) for name in dict.fromkeys(options.adapter)}
    summary = report.summarise(records, is_judged=not options.no_llm)
    results.write("summary.json", {"scenarios": [s.number for s in scenarios], **summary})
    print(f"{report.render(summary)}\n\nSaved in {folder}", end="")
    print(f"; {run.resumed} of its questions were begun in an earlier run." if run.resumed else ".")
    if failed := sum(each["failed"] for each in summary["adapters"].values()):
        print(f"{failed} failed, and are in no score. The same command tries them again.")
    return 1 if failed else 0


def _open(model: str, embedding_provider: str, name: str, home: Path) -> Memory:
    """Each SDK is imported only when it is asked for: they take seconds."""
    if name == "mem0":
        from benchmarks.runner.adapters.mem0 import Mem0

        return Mem0(home, model)
    if name == "zep":
        from benchmarks.runner.adapters.zep import Zep

        return Zep()
    if name == "silo":
        from benchmarks.runner.adapters.silo import Silo

        return Silo(home)
    from benchmarks.runner.adapters.ours import Sayou

    return Sayou(home, embedding_provider)


def _check_keys(options: argparse.Namespace) -> None:
    """Before anything is paid for."""
    if not (options.no_llm or os.environ.get("OPENAI_API_KEY")):
        raise SetupError(
            "Answering and judging need OPENAI_API_KEY (any text, for a local server at "
            "OPENAI_BASE_URL). --no-llm measures retrieval without one."
        )
    for name in options.adapter:
        if name in _KEYS and not os.environ.get(_KEYS[name]):
            raise SetupError(f"{name} needs {_KEYS[name]}. Set it, or leave it out of --adapter.")


def _chosen(scenarios: list[samb.Scenario], wanted: list[str] | None) -> list[samb.Scenario]:
    known = [scenario.number for scenario in scenarios]
    numbers = [number.zfill(2) for number in wanted or known]
    if unknown := [number for number in numbers if number not in known]:
        raise SetupError(f"There is no scenario {unknown[0]}. Choose from {' '.join(known)}.")
    return [scenario for scenario in scenarios if scenario.number in numbers]


def _positive(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError("must be a whole number above 0")
    return int(text)


if __name__ == "__main__":
    sys.exit(main())
