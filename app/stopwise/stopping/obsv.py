"""OBSV: stop when the expected drop in error from one more round is less than its price."""

import numpy as np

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
        self.metric = metric = terms.metric
        classes = max(len(terms.spec.classes), 2)
        # The belief is about loss as a share of the dearest mistake, which lies between 0 and 1.
        self.unit = metric.worst
        blind = 1 - 1 / classes if metric.is_plain else float(metric.costs.mean()) / self.unit or 0.5
        # Free labels set no time scale, so the pool's size does.
        prior_gamma = self.gamma / self.unit or 0.1 / terms.pool_size
        self.belief = Belief(Curves.grid(blind, prior_gamma))

    def observe(self, observation: Observation) -> None:
        if observation.is_evidence:
            self.belief.update(observation.trained_on, self.loss(observation))

    def loss(self, observation: Observation) -> float:
        if observation.predicted is None:
            return 1.0
        return float(self.metric.costs[observation.actual, observation.predicted]) / self.unit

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
        soonest, latest = (round(stop) - size for stop in stops[[tail, -tail]])
        # The stop is expected where the expected cost is least.
        ends = np.unique(np.geomspace(size + 1, stops[-1] + 1, _FORECAST_POINTS).round()) - 1
        costs = self.unit * likely.error(ends[:, None]).mean(axis=1) + self.gamma * ends
        best = ends[costs.argmin()]
        sizes = np.union1d(
            (np.linspace(0, 1, _FORECAST_POINTS) ** 2 * max(2 * best, 20)).round(), [size, best]
        )
        errors = self.unit * np.sort(likely.error(sizes[:, None]), axis=1)
        costs = np.where(
            (size <= sizes) & (sizes <= ends[-1]), errors.mean(axis=1) + self.gamma * sizes, np.inf
        )
        middle = int(sizes[costs.argmin()]) - size
        soonest, latest = min(soonest, middle), max(latest, middle)
        columns = (sizes.astype(int), errors.mean(axis=1), errors[:, tail], errors[:, -tail])
        curve = [CurvePoint(*point) for point in zip(*(column.tolist() for column in columns), strict=True)]
        drawn = curve[int(np.searchsorted(sizes, size))]
        return Outlook(drawn, more, self.gain(size, more), (middle, soonest, latest), curve).at(now)


METHOD = Obsv
