"""`python -m sayou.agent.benchmarks.eval`, and `eval_full`."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from statistics import fmean
from typing import TypedDict

import click
import httpx

from sayou_core.agent import settings as agent_settings
from sayou_core.agent.command import errors_as_messages
from sayou_core.agent.evaluation.cases import CAPABILITIES, Case, Checks
from sayou_core.agent.evaluation.client import Client
from sayou_core.errors import InvalidInputError, ProviderError
from sayou_core.system import network

_URL = click.option("--url", help="The agent's address. By default, as its settings say.")
_JSON = click.option("--json", "as_json", is_flag=True, help="Print every check as JSON.")


class Result(TypedDict):
    capability: str
    # One of "pass", "fail", "error" and "skipped".
    verdict: str
    # From 0 to 10, or None if no case was answered.
    score: float | None
    checks: dict[str, Checks]
    errors: dict[str, str]


@click.command()
@_URL
@_JSON
def pass_or_fail(url: str | None, as_json: bool) -> None:
    """Try each capability of a running agent once. Exits with 1 unless all pass."""
    results = _report(url, as_json, is_full=False)
    sys.exit(any(result["verdict"] in ("fail", "error") for result in results))


@click.command()
@_URL
@_JSON
def score(url: str | None, as_json: bool) -> None:
    """Score each capability of a running agent from 0 to 10. Exits with 1 if a request failed."""
    sys.exit(any(result["errors"] for result in _report(url, as_json, is_full=True)))


def _report(url: str | None, as_json: bool, *, is_full: bool) -> list[Result]:
    results = []
    with errors_as_messages(), _connect(url) as http:
        for result in _measure(Client(http), is_full):
            results.append(result)
            if not as_json:
                click.echo(_describe(result, is_full))
    if as_json:
        click.echo(json.dumps({"capabilities": results}, indent=2))
    return results


def _connect(url: str | None) -> httpx.Client:
    settings = agent_settings.load()
    try:
        return httpx.Client(
            base_url=url or network.url(settings.host, settings.port),
            headers={"Authorization": f"Bearer {settings.token}"} if settings.token else {},
            timeout=600,
        )
    except httpx.InvalidURL as error:
        raise InvalidInputError(f"--url is not an address: {error}") from None


def _measure(agent: Client, is_full: bool) -> Iterator[Result]:
    agent.check_health()
    for name, (cases, required_tool) in CAPABILITIES.items():
        is_offered = not required_tool or agent.tools is None or required_tool in agent.tools
        yield _run_cases(agent, name, (cases if is_full else cases[:1]) if is_offered else [])


def _run_cases(agent: Client, capability: str, cases: list[Case]) -> Result:
    """Run a capability's cases. A case whose request fails is an error, and is not scored."""
    checks, errors = {}, {}
    for case in cases:
        agent.start_afresh()
        try:
            checks[case.__name__] = case(agent)
        except ProviderError as error:
            errors[case.__name__] = str(error)
    shares = [fmean(outcomes.values()) for outcomes in checks.values()]
    points = round(10 * fmean(shares), 1) if shares else None
    if errors:
        verdict = "error"
    elif not cases:
        verdict = "skipped"
    else:
        verdict = "pass" if points == 10 else "fail"
    return Result(
        capability=capability, verdict=verdict, score=points, checks=checks, errors=errors
    )


def _describe(result: Result, is_full: bool) -> str:
    is_scored = is_full and result["score"] is not None
    mark = f"{result['score']:.1f} / 10" if is_scored else result["verdict"]
    if result["verdict"] == "skipped":
        mark += f": the agent has no {CAPABILITIES[result['capability']].required_tool}"
    lines = [f"{result['capability']:<14}{mark}"]
    for case, checks in result["checks"].items():
        lines += [f"  {case}: missed: {check}" for check, passed in checks.items() if not passed]
    lines += [f"  {case}: not scored: {error}" for case, error in result["errors"].items()]
    return "\n".join(lines)
