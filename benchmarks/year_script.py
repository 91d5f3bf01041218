"""What happens in a simulated year: the projects, their saved notes, and each kind of session."""

from __future__ import annotations

import random
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from examples.session import Session

PROJECTS = """shop ledger clinic courier atlas forum tickets rota pantry studio
lettings campus fleet gallery payroll harbour library tutor kiosk orchard""".split()

SHARED = [
    ("preferences/commits.md", "Write commit subjects in the imperative, and never force-push."),
    ("preferences/tests.md", "Reproduce a bug with a failing test before fixing it."),
    ("preferences/replies.md", "Keep replies short. Ask before adding a dependency."),
    ("notes/vpn.md", "Staging is reachable only over the WireGuard profile named office."),
    ("notes/docker.md", "On this laptop Docker runs under Colima, which needs starting by hand."),
    ("notes/oncall.md", "The on-call rota changes on Wednesdays at noon."),
    ("notes/licences.md", "AGPL libraries need sign-off from legal."),
    ("notes/dns.md", "DNS records are managed in Terraform, never in the dashboard."),
    ("notes/secrets.md", "Production credentials are in Vault and rotate every ninety days."),
    ("notes/browsers.md", "We support the last two releases of Safari, Firefox and Chrome."),
    ("notes/runners.md", "The CI runners are ARM, so wheels must exist for aarch64."),
    ("notes/design.md", "Colours and spacing come from the Figma tokens file."),
    ("notes/incidents.md", "A postmortem is due within five working days of an outage."),
    ("notes/domains.md", "Certificates renew through Let's Encrypt with the DNS challenge."),
    ("notes/fixtures.md", "Never copy production rows into fixtures; use the anonymiser."),
    ("notes/contrast.md", "Public pages have to meet WCAG AA."),
    ("notes/freeze.md", "Nothing ships between 20 December and 3 January."),
    ("notes/registry.md", "Container images older than six months are pruned."),
    ("notes/reviews.md", "Changes to billing need two approvals."),
    ("notes/spend.md", "Cloud spend is tagged by team and reviewed monthly."),
]


class Subject(NamedTuple):
    name: str
    module: str
    choices: list[str]
    reason: str
    features: list[str]
    symptom: str
    cause: str
    question: str


def _subject(block: str) -> Subject:
    head, reason, features, trouble, question = block.strip().split("\n")
    name, module, choices = head.split(" | ")
    symptom, cause = trouble.split(" | ")
    return Subject(
        name, module, choices.split(", "), reason, features.split(", "), symptom, cause, question
    )


_TEXT = Path(__file__).with_name("year-subjects.txt").read_text(encoding="utf-8")
SUBJECTS = [_subject(block) for block in _TEXT.split("\n\n")[1:]]


class Stack(NamedTuple):
    source: str
    test: str
    check: str
    passed: str
    errors: list[str]


STACKS = [
    Stack("app/{module}.py", "tests/test_{module}.py", "pytest {test} -q", "{n} passed in 1.{n}s", [
        "____ test_{word} ____\n{source}:{n}: in {verb}\nE   KeyError: '{word}_id'\n1 failed",
        "____ test_{verb}_{word} ____\n>   assert found == 3\nE   assert 2 == 3\n{test}:{n}",
        "{test}:{n}: in <module>\nE   ImportError: cannot import name '{verb}_{word}'\n1 error",
    ]),
    Stack("src/{module}.ts", "src/{module}.test.ts", "npm test -- {module}", "Tests: {n} passed", [
        "{source}({n},7): error TS2339: Property '{word}' does not exist on type 'Options'.",
        "TypeError: Cannot read properties of undefined (reading '{word}')\n  at {source}:{n}:9",
        "{source}({n},3): error TS2304: Cannot find name '{verb}_{word}'.",
    ]),
    Stack("src/{module}.rs", "tests/{module}.rs", "cargo test {module}", "ok. {n} passed", [
        "error[E0425]: cannot find value `{word}` in this scope\n --> {source}:{n}:5",
        "error[E0382]: borrow of moved value: `{word}`\n --> {source}:{n}:14",
        "thread '{verb}_{word}' panicked at {test}:{n}:5:\ncalled `unwrap()` on a `None` value",
    ]),
]  # fmt: skip

REQUESTS = [
    "Add {feature} to the {name}",
    "Can you add {feature}? It belongs with the {name} code in {source}.",
    "{who} is asking for {feature} in the {name}. Have a look and implement it, with tests.",
    "Let's do {feature} for the {name} next. Keep the public interface as it is.",
    "Ticket {ticket}: {name} needs {feature}",
]
_REPORTS = [
    "{who} says {symptom}. Can you find out why?",
    "Bug in the {name}: {symptom}. Fix it please",
    "Since {day} {symptom}, see ticket {ticket}. I suspect {source}.",
    "why is it that {symptom}??",
]
_QUESTIONS = [
    "Walk me through how the {name} code works",
    "Where do we handle the {name}, and what calls it?",
    "Why does the {name} use {verb}_{word} here?",
    "How hard would it be to add {feature} to the {name}?",
    "Is the {name} covered by tests?",
]
_FOLLOW_UPS = [
    "Also handle the case where {edge}",
    "Rename {verb}_{word} to something clearer",
    "{who} reviewed it: what happens if {edge}?",
    "yes, go ahead",
]
_BUILT = [
    "I added {feature} to the {name}.",
    "The {name} now has {feature}.",
    "Done: {feature} is in, as part of the {name} in `{source}`.",
]
_DETAILS = [
    "`{verb}_{word}` in `{source}` does the work, and the callers are unchanged.",
    "It returns early when {edge}, which the old code did not check.",
    "I kept the {name} settings in one place so that {who} can change them without a release.",
    "The {name} tests in `{test}` cover it, including the case where {edge}.",
    "I moved the {word} handling out of the request path, which saves about {n} ms.",
    "There was a second copy of this logic in `{other}`, so both now share one helper.",
    "The {name} entry point validates its input, calls `{verb}_{word}` and logs the result.",
    "It still goes through {choice}, as before.",
    "Existing {word} rows need no backfill.",
]
_ENDINGS = [
    "All {n} tests pass.",
    "Next: decide what should happen when {edge}.",
    "I have not run it against staging.",
    "Want me to commit this?",
    "Let me know if you'd like any changes.",
]
_CHORES = [
    ("run the tests", "{check}", "All {n} tests pass."),
    ("push it", "git push", "Pushed."),
    ("rebase on main", "git pull --rebase", "Rebased, with no conflicts."),
    ("start the dev stack", "docker compose up -d", "The stack is up on port 80{n}."),
    ("what changed since {day}?", "git log --oneline -20", "Only small commits."),
]
_EDGES = """the list is empty; the account is suspended; two requests race; the upstream times out;
the name has an emoji; the tenant was deleted; the input is over a megabyte; the clock goes back;
the user has no email; a retry arrives late; the config is missing; the trial has expired"""
_WHO = ["Support", "Finance", "QA", "A customer", "The mobile team", "Product", "Sales"]
_VERBS = "load build parse resolve apply collect merge validate schedule render".split()


def choice_of(project: str, subject: Subject) -> str:
    return random.Random(project + subject.name).choice(subject.choices)


def stack_of(project: str) -> Stack:
    return STACKS[PROJECTS.index(project) % len(STACKS)]


def decision(project: str, subject: Subject) -> str:
    choice = choice_of(project, subject)
    others = " and ".join(other for other in subject.choices if other != choice)
    return (
        f"For the {subject.name} we chose {choice}, because {subject.reason}. We rejected {others}."
    )


class Scene:
    """The particulars of one session, which its prompts, files and replies share."""

    def __init__(self, project: str, subject: Subject, dice: random.Random) -> None:
        self.dice, self.stack = dice, stack_of(project)
        feature = dice.choice(subject.features)
        self.words = subject._asdict() | {
            "feature": feature,
            "word": max(re.findall("[a-z]+", feature.lower()), key=len),
            "choice": choice_of(project, subject),
            "verb": dice.choice(_VERBS),
            "who": dice.choice(_WHO),
            "day": dice.choice(["Monday", "yesterday", "the last release"]),
            "ticket": f"{project[:3].upper()}-{dice.randrange(100, 2000)}",
            "other": self.stack.source.format(module=dice.choice(SUBJECTS).module),
        }
        for name in ("source", "test", "check"):
            self.words[name] = self.say(getattr(self.stack, name))

    def say(self, *forms: str) -> str:
        edge = self.dice.choice(_EDGES.split(";")).strip()
        return self.dice.choice(forms).format(
            **self.words, edge=edge, n=self.dice.randrange(10, 99)
        )

    def reply(self, *openings: str) -> str:
        details = map(self.say, self.dice.sample(_DETAILS, self.dice.randint(1, 4)))
        middle = "\n".join(f"- {each}" for each in details)
        return f"{self.say(*openings)}\n\n{middle}\n\n{self.say(*_ENDINGS)}"

    def edit(self, session: Session, file: str = "{source}") -> None:
        session.edit(self.say(file), f"// revision {self.dice.random()}\n")

    def check(self, session: Session) -> None:
        session.run(self.say("{check}"), self.say(self.stack.passed))

    def fail(self, session: Session) -> None:
        session.run(self.say("{check}"), self.say(*self.stack.errors), 1)


def _feature(session: Session, scene: Scene) -> None:
    session.prompt(scene.say(*REQUESTS))
    scene.edit(session)
    if scene.dice.random() < 0.3:
        scene.edit(session, "{test}")
    scene.check(session)
    session.reply(scene.reply(*_BUILT))


def _long(session: Session, scene: Scene) -> None:
    _feature(session, scene)
    for _ in range(scene.dice.randint(1, 3)):
        session.prompt(scene.say(*_FOLLOW_UPS))
        scene.edit(session, scene.dice.choice(["{source}", "{other}"]))
        session.reply(scene.reply("Updated.", "Good catch, that is handled now.", "Done."))
    if scene.dice.random() < 0.3:
        session.send("PostCompact", compact_summary=scene.reply(*_BUILT))
        session.start("compact")
    session.prompt("commit this")
    subject, sha = scene.say("Add {feature}"), f"{scene.dice.getrandbits(28):07x}"
    session.run(f'git commit -am "{subject}"', f"[main {sha}] {subject}")
    session.reply(f"Committed as {sha}.")


def _bug(session: Session, scene: Scene) -> None:
    session.prompt(scene.say(*_REPORTS))
    scene.fail(session)
    scene.edit(session)
    scene.check(session)
    session.reply(scene.reply("Found it: {cause}.", "Fixed in the {name}. The cause: {cause}."))


def _question(session: Session, scene: Scene) -> None:
    session.prompt(scene.say(*_QUESTIONS))
    session.read(scene.say("{source}"))
    session.reply(scene.reply("The {name} is in `{source}`.", "Here is how the {name} works."))


def _chore(session: Session, scene: Scene) -> None:
    prompt, command, reply = map(scene.say, scene.dice.choice(_CHORES))
    session.prompt(prompt)
    session.run(command)
    session.reply(reply)


def killed(session: Session, scene: Scene) -> None:
    session.prompt(scene.say(*REQUESTS))
    scene.edit(session)
    scene.fail(session)


def _unused(session: Session, scene: Scene) -> None:
    """Opened, and closed again."""


KINDS: dict[Callable[[Session, Scene], None], int] = {
    _feature: 28, _bug: 20, _question: 22, _chore: 14, _long: 7, killed: 4, _unused: 5
}  # fmt: skip
