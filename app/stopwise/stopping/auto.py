"""The default stop rule: forecast the learning curve, and stop when no horizon pays for its labels."""

import math

import numpy as np
from scipy.optimize import isotonic_regression

from stopwise.core import methods
from stopwise.core.learning import Training
from stopwise.core.metrics import MacroF1
from stopwise.core.pool import Floats, Indices
from stopwise.core.rule import Gauge, Observation, StopRule, Tally, Terms
from stopwise.queues.events import Measured
from stopwise.queues.results import CurvePoint, Outlook
from stopwise.stopping._auto.belief import Belief, Draws
from stopwise.stopping._auto.prior import Forecast, horizons, prior_for
from stopwise.stopping._auto.signals import Reader

_CHECK_DRAWS = 60
"""The most random draws that a run buys before it stops, if it is unlike those that the prior knows."""
_CHECK_COST, _CHECK_SHARE = 0.01, 0.06
"""They may cost so much, or this share of the error if that is more."""
_STRANGE_SHARE = 0.4
"""With this share of labels imported, or of items added or alike, a run is wholly unlike them."""
_MISLED = (0.95, 0.8, 0.25)
"""For each of those, the chance that the forecast is then misled."""
_DECAY = 1.5
"""A label's gain falls about as this power of the labels so far."""
_TO_GO_SPREAD = 0.75
"""Nine stops in ten come within this many roots of the expected growth, in logarithms."""
_MOST_DROP = 0.999
_STEP = 1.3
"""From one point of the curve to the next, past the last horizon."""


class Auto(StopRule):
    def __init__(self, terms: Terms) -> None:
        super().__init__(terms)
        self._gamma = terms.spec.label_price
        self._draws_are_fair = not methods.load("sampling", terms.spec.sampling).picks_are_evidence
        self._added = 1 - math.prod(1 - addition.share for addition in terms.additions)
        # After many items are added, the model has to learn much of the pool anew.
        starts = (addition.labels * min(addition.share / _STRANGE_SHARE, 1) for addition in terms.additions)
        self._draws = Draws(origin=max(starts, default=0))
        self._forecast: Forecast | None = None
        self._belief: Belief | None = None
        self._past: dict[int, CurvePoint] = {}

    @classmethod
    def gauge(cls) -> Gauge:
        read = Reader()

        def measure(training: Training) -> dict[str, float]:
            signals = read(training)
            return prior_for(signals).forecast(signals) if signals else {}

        return measure

    def observe(self, observation: Observation) -> None:
        if observation.is_evidence and self._draws_are_fair and observation.predicted is not None:
            loss = self.terms.metric.costs[observation.actual, observation.predicted]
            self._draws.add(observation.trained_on, float(loss))

    def notice(self, measured: Measured) -> None:
        if "auto_size" not in measured.signals:
            self._forecast = None
            return
        forecast = Forecast.logged(measured.signals)
        if forecast != self._forecast:
            self._forecast, self._belief = forecast, Belief(forecast, self._draws)
            bounds = (self._belief.mean, *self._belief.interval())
            self._past[forecast.size] = CurvePoint(
                forecast.size, *(forecast.unit * error for error in bounds)
            )

    def should_stop(self, tally: Tally) -> bool:
        forecast, seen = self._forecast, np.count_nonzero(tally.class_counts)
        if not self._gamma or not forecast or seen < 2:
            return False
        # The forecast is stale: a class has turned up since, or labels that it rests on were withdrawn.
        if seen > forecast.seen or tally.size < forecast.size:
            return False
        return self._best_rate(forecast, tally) < self._price(tally)

    def outlook(self, tally: Tally) -> Outlook:
        forecast, size = self._forecast, tally.size
        if not forecast:
            return self._blind_outlook(tally)
        belief = Belief(forecast, self._draws, float((self._strangeness(tally) * _MISLED).max()))
        unseen = self._unseen_share(tally)
        start = forecast.unit * (unseen + (1 - unseen) * np.array([belief.mean, *belief.interval()]))
        if isinstance(self.terms.metric, MacroF1):
            # A class that nobody has seen may not occur at all, and then takes no part in the mean.
            start[1] = max(1 - (1 - start[1]) * len(tally.class_counts) / forecast.seen, 0)
        ahead, gains = horizons(forecast.size), self._gains(forecast, tally)
        more, drops = self._drops(ahead, np.minimum(gains, _MOST_DROP * start[0]), start[0], tally)
        falls = np.log1p(-drops / max(start[0], 1e-9))
        # Doubt grows with the distance.
        errors = start * np.exp(falls[:, None] * [1, 1.5, 0.5])
        future = [CurvePoint(size + at, *row) for at, row in zip(more.tolist(), errors.tolist(), strict=True)]
        past = [point for at, point in sorted(self._past.items()) if at < size]
        to_go = self._labels_to_go(int(more[(self._price(tally) * more - drops).argmin()]), tally)

        best = int((gains / ahead).argmax())
        horizon = max(round(ahead[best]), 1)
        return Outlook(
            now=future[0],
            horizon=horizon,
            gain=float(gains[best] / ahead[best] * horizon),
            labels_to_go=to_go,
            curve=past + future,
            refusals=horizon * (_answers_per_label(tally) - 1),
            unseen_share=unseen or None,
        ).at(future[0])

    def _drops(self, ahead: Floats, gains: Floats, error: float, tally: Tally) -> tuple[Indices, Floats]:
        """Further labels, from none to well past the best stop, and the drop in error that they bring."""
        more, drops = [0, *np.ceil(ahead).astype(int).tolist()], [0.0, *gains.tolist()]
        rate = min((drops[-1] - drops[-2]) / (more[-1] - more[-2]), (gains / ahead).max())
        middle = tally.size + (more[-1] + more[-2]) / 2
        while rate > self._price(tally) / 4 and tally.size + more[-1] < self.terms.pool_size:
            step = math.ceil((tally.size + more[-1]) * (_STEP - 1))
            before, middle = middle, tally.size + more[-1] + step / 2
            rate *= (before / middle) ** _DECAY
            more.append(more[-1] + step)
            drops.append(min(drops[-1] + rate * step, _MOST_DROP * error))
        # Returns never rise, so that a budget cuts the cost curve on its way down.
        steps = np.diff(more)
        rates = isotonic_regression(np.diff(drops) / steps, weights=steps, increasing=False).x
        return np.array(more), np.append(0, (rates * steps).cumsum())

    def _gains(self, forecast: Forecast, tally: Tally) -> Floats:
        assert self._belief
        gains: Floats = np.array(forecast.gains) * self._belief.surprise
        if unseen := self._unseen_share(tally):
            ahead = horizons(forecast.size)
            gains += unseen * ahead / (tally.size + ahead)
        return forecast.unit * gains

    def _best_rate(self, forecast: Forecast, tally: Tally) -> float:
        """The drop in error per label, at the horizon where that is greatest."""
        return float((self._gains(forecast, tally) / horizons(forecast.size)).max())

    def _price(self, tally: Tally) -> float:
        """Of one label that trains: refusals are paid for too."""
        return self._gamma * _answers_per_label(tally)

    def _unseen_share(self, tally: Tally) -> float:
        """Good and Turing's estimate of the share of items whose class has not turned up yet."""
        if not self.terms.spec.open_classes:
            return 0.0
        return (int(np.count_nonzero(tally.class_counts == 1)) + 0.5) / (tally.size + 1)

    def _strangeness(self, tally: Tally) -> Floats:
        """Each up to 1. Imports may be wrong, alike items of any class, added ones of another kind."""
        shares = [
            tally.known / max(tally.size, 1),
            self._forecast.alike if self._forecast else 0,
            self._added,
        ]
        return np.array([min(share / _STRANGE_SHARE, 1.0) for share in shares])

    def draws_wanted(self, tally: Tally) -> int:
        error = self._belief.mean if self._belief else 0
        affordable = max(_CHECK_COST, _CHECK_SHARE * error) / (self._gamma or 1e-9)
        # The smaller an error, the fewer draws it takes to pin it down to a tenth.
        useful = max(_CHECK_DRAWS * 4 * error * (1 - error), _CHECK_DRAWS / 3)
        wanted = float(self._strangeness(tally).max()) * min(useful, affordable)
        return max(round(wanted - self._draws.worth(tally.size)), 0) if self._draws_are_fair else 0

    def _labels_to_go(self, best: int, tally: Tally) -> tuple[int, int, int] | None:
        """`best` is where the expected cost is least."""
        left = max(self.terms.pool_size - tally.size - tally.refused, 0)
        if not self._gamma:
            return left, left, left
        size, per_label = tally.size + 1, _answers_per_label(tally)
        spread = _TO_GO_SPREAD * math.sqrt(math.log1p(best / size))
        likely, low, high = (
            min(round(per_label * max((size + best) * math.exp(shift) - size, 0)), left)
            for shift in (0, -spread, spread)
        )
        least = min(max(self.draws_wanted(tally), 0 if self.should_stop(tally) else 1), left)
        return max(likely, least), max(low, least), max(high, least)

    def _blind_outlook(self, tally: Tally) -> Outlook:
        """Before there is a classifier: Laplace's rule, for a model that names one class for all."""
        metric, size, classes = self.terms.metric, tally.size, max(len(tally.class_counts), 2)
        shares = (np.pad(tally.class_counts, (0, classes - len(tally.class_counts))) + 1) / (size + classes)
        # The labels are not a fair sample, so the interval is wide.
        if isinstance(metric, MacroF1):
            usual = float(shares.max())
            now = CurvePoint(size, 1 - 2 * usual / (1 + usual) / classes, 0.0, 1.0)
        else:
            mean = float(1 - shares.max() if len(metric.costs) < classes else (shares @ metric.costs).min())
            now = CurvePoint(size, mean, 0.0, min(3 * mean, metric.worst))
        return Outlook(now, size + classes, now.mean / 2, None, [now])


def _answers_per_label(tally: Tally) -> float:
    """Drawn a little towards 1, so that an early refusal does not double the price."""
    return (tally.paid + 5) / (tally.paid - min(tally.refused, tally.paid) + 5)


METHOD = Auto
