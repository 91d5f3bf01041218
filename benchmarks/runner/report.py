"""From the records to a summary, and from the summary to tables."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Sequence
from typing import Any

from benchmarks import figures
from benchmarks.runner import stats
from benchmarks.runner.results import Record

Summary = dict[str, Any]
_COSTS = ("context_tokens", "retrieval_seconds", "answer_seconds")


def summarise(records: dict[str, list[Record]], *, is_judged: bool) -> Summary:
    """Scores are shares, from 0 to 1. A question that failed is in none of them."""
    main = "score" if is_judged else "in@1000"
    done = {name: [r for r in each if "failure" not in r] for name, each in records.items()}
    scores = {name: {r["id"]: _figures(r)[main] for r in each} for name, each in done.items()}
    adapters = {
        name: {"failed": len(records[name]) - len(each), **_adapter(each, main)}
        for name, each in done.items()
    }
    return {"figure": main, "adapters": adapters, "comparisons": stats.compare(scores)}


def render(summary: Summary) -> str:
    adapters, is_judged = summary["adapters"], summary["figure"] == "score"
    show: Callable[[float], str] = "{:.1%}".format if is_judged else "{:.3f}".format

    def interval(estimate: dict[str, Any] | None) -> str:
        if not estimate:
            return "-"
        ends = f" ({' to '.join(map(show, estimate['interval']))})" if estimate["interval"] else ""
        return show(estimate["mean"]) + ends

    def row(label: str, cell: Callable[[Summary], object]) -> list[str]:
        return [label, *(str(cell(each)) for each in adapters.values())]

    def figure(label: str, group: str, name: str) -> list[str]:
        return row(label, lambda each: interval(each[group].get(name)))

    def number(label: str, name: str, pattern: str, scale: int = 1) -> list[str]:
        return row(label, lambda each: pattern.format(each[name] * scale) if name in each else "-")

    rows = [
        ["", *adapters],
        row("scored", lambda a: a["scored"]),
        row("failed", lambda a: a["failed"]),
    ]
    rows += [figure(name, "figures", name) for name in (["score"] if is_judged else figures.NAMES)]
    for kind in sorted({kind for each in adapters.values() for kind in each["by_type"]}):
        most = max(each["by_type"].get(kind, {}).get("n", 0) for each in adapters.values())
        rows.append(figure(f"  {kind} ({most})", "by_type", kind))
    if any("task_overall" in each for each in adapters.values()):
        rows.append(number("tasks, overall", "task_overall", "{:.1f} of 5"))
        rows.append(number("tasks, evidence found", "task_evidence", "{:.0%}"))
    rows.append(number("context tokens", "context_tokens", "{:,.0f}"))
    rows.append(number("ms a query", "retrieval_seconds", "{:,.1f}", 1000))
    if is_judged:
        rows.append(number("ms an answer", "answer_seconds", "{:,.0f}", 1000))
    pairs = [
        [" - ".join(c["adapters"]), str(c["n"]), interval(c), _significance(c["p_corrected"])]
        for c in summary["comparisons"]
    ]
    head = ["Bonferroni-corrected", "questions", f"difference in {summary['figure']}", "p"]
    return "\n\n".join(map(_table, [rows, [head, *pairs]] if pairs else [rows]))


def _figures(record: Record) -> dict[str, float]:
    return {"score": record["verdict"]["score"] / 3} if "verdict" in record else record["figures"]


def _adapter(records: list[Record], main: str) -> Summary:
    rows = list(map(_figures, records))
    summary: Summary = {
        "scored": len(records),
        "figures": {
            name: stats.estimate([row[name] for row in rows]) for name in (rows[0] if rows else ())
        },
        "by_type": {
            kind: stats.estimate([_figures(r)[main] for r in records if r["type"] == kind])
            for kind in sorted({record["type"] for record in records})
        },
    }
    for name in _COSTS:
        if values := [record[name] for record in records if name in record]:
            summary[name] = statistics.median(values)
    if tasks := [r["verdict"] for r in records if "overall" in r.get("verdict", ())]:
        summary["task_overall"] = statistics.fmean(task["overall"] for task in tasks)
    if marks := [mark for task in tasks for mark in task["evidence"].values()]:
        summary["task_evidence"] = marks.count("found") / len(marks)
    return summary


def _significance(p: float) -> str:
    return f"{p:.4f}{' *' * (p < stats.ALPHA)}"


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
