"""Runs a stop rule along the log."""

from collections.abc import Callable
from copy import copy

import numpy as np

from stopwise.contract.spec import QueueSettings
from stopwise.core.evidence import Evidence
from stopwise.core.pool import Pool
from stopwise.core.rule import Observation, StopRule, Tally, Terms
from stopwise.core.sampler import Sampler
from stopwise.queues import versions
from stopwise.queues.answers import Label
from stopwise.queues.events import Measured
from stopwise.queues.records import Edit
from stopwise.queues.results import Assessment, Outlook
from stopwise.queues.state import QueueState

_PATIENCE = 12
"""After so many other labels in a row, the draws that a rule wants are taken to have run out."""


class Assessor:
    """Reads only what is new, unless a correction or a new setting makes it start again.

    Either way the result is that of one pass over the whole log. A stop holds through the answers that were
    still out when it came. After any edit it is decided anew, by a measurement that has seen the edit.
    """

    def __init__(
        self,
        pool: Pool,
        rule: Callable[[Terms], StopRule],
        sampler: Sampler,
        spec: QueueSettings | None = None,
    ) -> None:
        """`spec` stands in for the queue's settings, to ask what another price would have done."""
        self._make_rule = rule
        self._sampler = sampler
        self._spec = spec
        self._pool = pool
        self._pool_size = pool.distinct
        self._seen: int | None = None

    @property
    def needs_draws(self) -> bool:
        return not self._evidence.is_fair or self._lacks_draws

    @property
    def is_due(self) -> bool:
        """Whether the rule would say stop if it were asked now."""
        return self._rule.should_stop(self._tally)

    def assess(self, state: QueueState, *, anew: bool = False) -> Assessment:
        """With `anew`, an earlier stop holds only if the rule says so now too."""
        self.advance(state)
        if anew:
            self._decide_anew()
        outlook = self._rule.outlook(self._tally)
        if (
            self._stopped_at is not None
            and self._pays(outlook)
            and not self._pays(then := self._at_stop(state))
        ):
            outlook = then.at(outlook.now)
        return Assessment(
            seen=state.head,
            paid=self._tally.paid,
            stopped_at=self._stopped_at,
            needs_draws=self.needs_draws,
            outlook=outlook,
        )

    def advance(self, state: QueueState, *, until_stop: bool = False) -> int | None:
        """Take in the state; gives the labels paid for when the rule said stop, if it has."""
        if self._seen is None or state.versions.outdated(self._seen, versions.REPLAY):
            self._restart(state)
        self._seen = state.head
        while self._read < len(state.trail) and not (until_stop and self._stopped_at is not None):
            self._step(state)
        return self._stopped_at

    def _restart(self, state: QueueState) -> None:
        spec = self._spec or state.spec
        if state.people.label_price != state.spec.label_price:
            spec = spec.changed({"gamma": state.people.label_price_at(spec.label_price), "prices": None})
        self._rule = self._make_rule(
            Terms(spec, self._sampler.round_size, self._pool_size, state.additions[:])
        )
        self._has_gauge = self._rule.gauge() is not None
        self._codes = {name: code for code, name in enumerate(spec.classes)}
        known = state.known.counts(())
        self._tally = Tally(
            np.array([known[name] for name in spec.classes], np.int64),
            size=known.total(),
            known=known.total(),
        )
        self._evidence = Evidence(self._pool, state, self._sampler)
        self._read = self._measured = self._awaited = self._decided = self._undrawn = 0
        self._lacks_draws = False
        self._stopped_at: int | None = None
        # Free labels are no evidence, so alone they cannot show that more would be useless.
        if not state.known:
            self._check()

    def _step(self, state: QueueState) -> None:
        step = state.trail[self._read]
        self._read += 1
        if isinstance(step, Measured):
            self._rule.notice(step)
            self._measured = step.seen or 0
            if 0 < self._awaited <= self._measured:
                self._decide_anew()
            self._check()
        elif isinstance(step, Edit):
            self._evidence.notice(step)
            if self._has_gauge and step.seq == state.versions.last(versions.Input.COSTS):
                # What it has measured and observed was of other decisions, at other costs.
                self._rule = self._make_rule(self._rule.terms)
            if self._has_gauge and step.model_version > self._measured:
                self._awaited = step.model_version
            elif self._stopped_at is not None:
                self._decide_anew()
        elif isinstance(step, Label) and not step.withdrawn:
            self._take(step, state)

    def _take(self, label: Label, state: QueueState) -> None:
        tally = self._tally
        tally.paid += not label.is_imported
        if state.audit and label.item in state.held_out and label.item not in state.audit.trained:
            return
        if (replaced := state.known.get(label.item)) and self._pool.duplicates[label.item] == label.item:
            tally.size -= 1
            tally.known -= 1
            tally.class_counts[self._codes[replaced]] -= 1
        draw = state.draws.get(label.item)
        is_evidence = draw is not None and self._evidence.admits(label, draw)
        self._undrawn = 0 if is_evidence else self._undrawn + self._lacks_draws
        if label.name is None:
            tally.refused += 1
            return
        actual = self._codes[label.name]
        tally.size += 1
        tally.known += label.is_imported
        tally.class_counts[actual] += 1
        if draw:
            predicted = None if draw.prediction is None else self._codes[draw.prediction]
            self._rule.observe(Observation(actual, predicted, draw.confidence, draw.trained_on, is_evidence))
            if is_evidence:
                self._check()

    def _check(self) -> None:
        may_stop = self._stopped_at is None and self._rule.terms.spec.goal.needs_price
        if not may_stop:
            return
        is_due = self._evidence.is_fair and self._rule.should_stop(self._tally)
        self._lacks_draws = is_due and self._undrawn < _PATIENCE and self._rule.draws_wanted(self._tally) > 0
        if is_due and not self._lacks_draws:
            self._stopped_at, self._decided = self._tally.paid, self._read

    def _decide_anew(self) -> None:
        earlier, self._stopped_at, self._awaited = self._stopped_at, None, 0
        if earlier is not None:
            self._check()
            self._stopped_at = None if self._stopped_at is None else earlier

    def _pays(self, outlook: Outlook) -> bool:
        return outlook.gain > self._rule.terms.spec.label_price * (outlook.horizon + outlook.refusals)

    def _at_stop(self, state: QueueState) -> Outlook:
        """The figures that the stop was decided on, which late answers have since moved."""
        again = copy(self)
        again._restart(state)
        while again._read < self._decided:
            again._step(state)
        return again._rule.outlook(again._tally)
