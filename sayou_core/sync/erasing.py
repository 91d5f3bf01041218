"""Carrying out another copy's purges here, also on what that copy never saw."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from sayou_core.capture import erase
from sayou_core.store import purge
from sayou_core.store.change import FILE, PURGE, Change
from sayou_core.store.content import digest
from sayou_core.sync.policy import Policy
from sayou_core.workspace import purge as purging
from sayou_core.workspace.core import Workspace

Key = tuple[str, str]
Graph = dict[str, set[str]]


class Eraser:
    """For one pull, inside its transactions. Keys that may need a new head go to `unsettled`."""

    def __init__(self, ws: Workspace, unsettled: set[Key]) -> None:
        self._ws, self._history, self._unsettled = ws, ws.history, unsettled
        self._own = ws.history.last_seq()  # what comes after a purge may use the text on purpose
        self._texts: set[str] = set()
        self._keys: set[Key] = set()  # that had them
        self._scrubbed: set[str] = set()  # the contents that this page's purges name
        self._victims: list[Change] = []  # and the versions of notes
        self.has_erased = self.may_have_remnants = False

    def obey(self, order: Change) -> None:
        if order.content:
            self._scrubbed.add(order.key)
            return
        self.may_have_remnants = True
        if victim := self._history.get(order.key):
            self._history.erase([victim])
            self._touch([victim])
            self._victims += [victim] * purge.is_by_path(order)

    def spread(self, policy: Policy) -> None:
        """As if the purging copy had synced first, so it does not look into excluded notes."""
        history, home, stamp = self._history, self._ws.settings.home, self._ws.stamp()
        related = self._learn() if self._scrubbed else set()
        for text in sorted(self._texts):
            reaches = partial(self._reaches, policy._replace(sends_sessions=True))
            related |= set(map(history.replacement, related))
            plan = purge.plan_within(history, text, reaches, related)
            purge.carry_out(history, plan, stamp)
            self._touch(plan.affected)
            self.has_erased |= bool(plan.contents)
            erase.scrub_files(
                home, partial(purge.scrub, text=text)
            )  # now, since the text cannot be found out again
        if self.may_have_remnants:
            remnants = purge.plan_remnants(history)
            purge.carry_out(history, remnants, stamp)
            purge.retire(history, self._victims, stamp)
            self._touch(remnants.changes)
            erase.drop_notes(home, {c.key for c in (*self._victims, *remnants.affected)})
        self._scrubbed, self._victims, self.may_have_remnants = set(), [], False

    def finish(self) -> None:
        if self.has_erased:
            purge.erase_unused(self._history)
            purging.owe_wipe(self._ws)
            self.has_erased = False

    def _learn(self) -> set[str]:
        """Find the purged texts in what is left here of those contents. Gives all their forms.

        Two copies may have purged one content of different texts, so that each form has the other.
        """
        history = self._history
        nothing = digest(purge.MARK.encode())  # unrelated contents end as this
        orders = history.select(
            "SELECT * FROM changes WHERE kind = ? AND content != ?", PURGE, nothing
        )
        later: Graph = defaultdict(set)
        either: Graph = defaultdict(set)
        for order in orders:
            later[order.key].add(clean := order.content or "")
            either[order.key].add(clean)
            either[clean].add(order.key)
        related = _reached(either, self._scrubbed)
        # An edit outlives the purge of the versions before it, and may have their text.
        survivors = set(map(history.content_key, purge.survivors(history)))
        for key in related:
            for order in history.of_key(key, PURGE):
                clean_forms = _reached(later, [order.content or ""])
                forms = (_reached(either, [key]) | survivors) - clean_forms
                for form in filter(history.content.has, forms):
                    self.has_erased |= history.is_purged(form)
                    if text := purge.find_text(order, history.content.get(form), self._texts):
                        self._texts.add(text)
        users = purge.showing(history, set(map(history.replacement, related)))
        users += self._victims
        self._keys |= {(user.kind, user.key) for user in users}
        self._keys |= {(FILE, history.follow(u.key, u.seq)) for u in users if u.kind == FILE}
        self._unsettled |= self._keys
        return related

    def _reaches(self, policy: Policy, change: Change) -> bool:
        is_shared = change.seq <= self._own and not policy.keeps(change)
        return is_shared or (change.kind, change.key) in self._keys

    def _touch(self, changes: list[Change]) -> None:
        self._unsettled |= {(change.kind, change.key) for change in changes}
        self.has_erased |= bool(changes)


def _reached(graph: Graph, starts: Iterable[str]) -> set[str]:
    found = new = set(starts)
    while new := {step for key in new for step in graph[key]} - found:
        found = found | new
    return found
