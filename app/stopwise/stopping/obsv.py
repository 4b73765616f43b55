"""OBSV: stop when the expected drop in error from one more round is less than its price."""

import numpy as np

from stopwise.core.learning import mistake_costs
from stopwise.core.rule import Observation, StopRule, Tally, Terms
from stopwise.queues.results import CurvePoint, Outlook
from stopwise.stopping._ahead import option_value
from stopwise.stopping._belief import Belief, Curves

_LOOK_AHEAD_CURVES = 1_000
_FORECAST_CURVES = 200
_FORECAST_POINTS = 40


class Obsv(StopRule):
    def __init__(self, terms: Terms) -> None:
        super().__init__(terms)
        self.gamma = terms.spec.label_price
        self.costs = mistake_costs(terms.spec)
        classes = max(len(terms.spec.classes), 2)
        # The belief is about loss as a share of the dearest mistake, which lies between 0 and 1.
        self.unit = 1.0 if self.costs is None else float(self.costs.max()) or 1.0
        blind = 1 - 1 / classes if self.costs is None else float(self.costs.mean()) / self.unit or 0.5
        # Free labels set no time scale, so the pool's size does.
        prior_gamma = self.gamma / self.unit or 0.1 / terms.pool_size
        self.belief = Belief(Curves.grid(blind, prior_gamma))

    def observe(self, observation: Observation) -> None:
        if observation.is_evidence:
            self.belief.update(observation.trained_on, self.loss(observation))

    def loss(self, observation: Observation) -> float:
        if self.costs is None or observation.predicted is None:
            return float(observation.actual != observation.predicted)
        return float(self.costs[observation.actual, observation.predicted]) / self.unit

    def gain(self, size: int, more: int) -> float:
        return self.unit * (self.belief.expected_error(size) - self.belief.expected_error(size + more))

    def should_stop(self, tally: Tally) -> bool:
        if not tally.paid:
            return self.gamma > self.unit * self.belief.curves.start / 2
        more = self.terms.round_size
        shortfall = more * self.gamma - self.gain(tally.size, more)
        return self.gamma > 0 and shortfall > 0 and shortfall > self.later_gain(tally.size)

    def later_gain(self, size: int) -> float:
        """What the rounds after the next may add, net of their price, within the queue's look-ahead."""
        spec, more = self.terms.spec, self.terms.round_size
        draws = min(spec.observations, more)
        rounds = spec.look_ahead
        if rounds == 1:
            return 0.0
        errors = self.belief.sample(_LOOK_AHEAD_CURVES).error(size + more * np.arange(rounds + 1.0)[:, None])
        weights = np.full(_LOOK_AHEAD_CURVES, 1 / _LOOK_AHEAD_CURVES)
        return self.unit * option_value(weights, errors, draws, more * self.gamma / self.unit)

    def outlook(self, tally: Tally) -> Outlook:
        size, more = tally.size, self.terms.round_size
        mean, (low, high) = self.belief.expected_error(size), self.belief.interval(size)
        now = CurvePoint(size, *(self.unit * error for error in (mean, min(low, mean), max(high, mean))))

        likely = self.belief.sample(_FORECAST_CURVES)
        stops = np.sort(likely.best_stops(self.gamma / self.unit)).clip(size, max(self.terms.pool_size, size))
        tail = _FORECAST_CURVES // 20
        middle, soonest, latest = (round(stop) - size for stop in stops[[len(stops) // 2, tail, -tail]])

        sizes = np.unique((np.linspace(0, 1, _FORECAST_POINTS) ** 2 * max(2 * (size + middle), 20)).round())
        errors = self.unit * np.sort(likely.error(sizes[:, None]), axis=1)
        columns = (sizes.astype(int), errors.mean(axis=1), errors[:, tail], errors[:, -tail])
        curve = [CurvePoint(*point) for point in zip(*(column.tolist() for column in columns), strict=True)]
        return Outlook(now, more, self.gain(size, more), (middle, soonest, latest), curve)


METHOD = Obsv
