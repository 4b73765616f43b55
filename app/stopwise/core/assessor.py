"""Runs a stop rule along the log."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from stopwise.contract.spec import QueueSpec
from stopwise.core.fairness import Fairness
from stopwise.core.pool import Pool
from stopwise.core.rule import Observation, StopRule, Tally, Terms
from stopwise.core.sampler import Sampler
from stopwise.queues.events import Grown, Measured
from stopwise.queues.results import Assessment
from stopwise.queues.state import Label, QueueState


class Assessor:
    """Reads only what is new, unless a correction or a new setting makes it start again.

    Either way the result is that of one pass over the whole log.
    """

    def __init__(
        self, pool: Pool, rule: Callable[[Terms], StopRule], sampler: Sampler, spec: QueueSpec | None = None
    ) -> None:
        """`spec` stands in for the state's settings, to ask what another price would have done."""
        self._make_rule = rule
        self._sampler = sampler
        self._spec = spec
        self._pool = pool
        self._given = pool.known_labels()
        self._pool_size = pool.distinct
        self._version: tuple[int, int] | None = None

    def assess(self, state: QueueState) -> Assessment:
        stopped_at = self.advance(state)
        return Assessment(
            edition=state.edition,
            inputs=state.changes + state.measurements,
            paid=self._tally.paid,
            stopped_at=stopped_at,
            needs_draws=not self._fairness.is_fair,
            outlook=self._rule.outlook(self._tally),
            unseen_classes=[name for name, code in self._codes.items() if not self._tally.class_counts[code]],
        )

    def advance(self, state: QueueState, *, until_stop: bool = False) -> int | None:
        """Take in the state; gives the labels paid for when the rule first said stop, if it has."""
        if self._version != (state.edition, state.rewrites):
            self._restart(state)
        while self._read < len(state.trail) and not (until_stop and self._stopped_at is not None):
            step = state.trail[self._read]
            self._read += 1
            if isinstance(step, Measured):
                self._rule.notice(step)
                self._check()
            elif isinstance(step, Grown):
                self._fairness.pass_growth(step)
                self._check()
            elif not step.withdrawn:
                self._take(step, state)
        return self._stopped_at

    def _restart(self, state: QueueState) -> None:
        spec = self._spec or state.spec
        self._version = (state.edition, state.rewrites)
        self._rule = self._make_rule(Terms(spec, self._sampler.round_size, self._pool_size))
        self._codes = {name: code for code, name in enumerate(spec.classes)}
        self._tally = Tally(np.zeros(len(spec.classes), np.int64), size=len(self._given))
        for name, count in Counter(self._given.values()).items():
            self._tally.class_counts[self._codes[state.current_name(name)]] += count
        self._read = 0
        self._fairness = Fairness(self._pool, state, self._sampler)
        self._may_stop = spec.goal.kind == "model"
        self._stopped_at: int | None = None
        # Free labels are no evidence, so alone they cannot show that more would be useless.
        if not self._given:
            self._check()

    def _take(self, label: Label, state: QueueState) -> None:
        tally = self._tally
        tally.paid += label.annotator is not None
        if label.item in state.held_out:
            return
        if replaced := self._given.get(label.item):
            tally.size -= 1
            tally.class_counts[self._codes[state.current_name(replaced)]] -= 1
        stamp = state.draws.get(label.item)
        is_drawn = stamp is not None and (stamp.lane == "random" or self._sampler.picks_are_evidence)
        is_evidence = is_drawn and self._fairness.admits(label.item)
        if label.name is None:
            tally.refused += 1
            return
        actual = self._codes[label.name]
        tally.size += 1
        tally.class_counts[actual] += 1
        if stamp and label.annotator is not None:
            predicted = None if stamp.prediction is None else self._codes[stamp.prediction]
            self._rule.observe(
                Observation(actual, predicted, stamp.confidence, stamp.trained_on, is_evidence)
            )
            if is_evidence:
                self._check()

    def _check(self) -> None:
        # Late answers sharpen the estimate but never lift a stop.
        if (
            self._may_stop
            and self._stopped_at is None
            and self._fairness.is_fair
            and self._rule.should_stop(self._tally)
        ):
            self._stopped_at = self._tally.paid
