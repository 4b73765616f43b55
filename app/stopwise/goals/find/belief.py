"""How many items of the class are still unread, and where in the ranking they lie.

Labelled items take the places that they would have had without their labels. The log odds of a find fall
along the ranking by one of a few curves, and the labels say which, and how steeply. The order in which they
came plays no part, so imports, corrections and added items need no rule of their own.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, expit, softmax

from stopwise.core.pool import Floats

_POWERS = np.array([-0.4, 1e-6, 0.5])
"""The log odds are linear in such a power of the place. The lower it is, the longer the tail."""
_SLOPES = np.geomspace(0.08, 40, 24)
"""The drop in log odds from the top 2% of the ranking to its middle."""
_LEVELS = np.linspace(-3, 3, 7)
_STRAYS = np.array([0, 0.05, 0.25])
"""Finds that look like any other item, for each one that the curve holds."""
_SHARE, _SHARE_DEVIATION = 0.05, 1.5
"""Of the class in the pool: the prior's median, and the deviation of its logarithm."""
_BLIND_SHARE, _BLIND_DEVIATION = 0.03, 2.0
"""The same before any find, when there may be nothing to find."""
_USUAL_POOL = 2_000
"""In a larger pool, those shares are taken to be smaller."""
_LED_TO, _FOLLOW_UP = 0.8, (0.08, 3)
"""The share of the class that a first find leads to, and the labels for that: by unread item and by find."""
_CLUMPING = 15
"""The shape of the negative binomial by which a count strays from its curve."""


class Prior(NamedTuple):
    """Fitted to searches on public data; docs/search.md names them."""

    trust: float
    """The weight of a label's evidence. Finds come in groups of like items, so each says less than one."""
    slope: float
    deviation: float
    """Of the slope's logarithm."""
    tails: tuple[float, float, float]
    """Log weights of `_POWERS`."""
    strays: tuple[float, float, float]
    """Weights of `_STRAYS`."""
    discount: float
    """Leaving out one label at a time puts finds rather lower than unread ones prove to be."""


TEXTS = Prior(0.48, 2.4, 0.6, (-1.5, -0.5, 1.1), (0.5, 0.35, 0.15), 0.7)
OTHERS = Prior(0.3, 2.8, 1.1, (-0.6, 0.0, -0.5), (0.3, 0.3, 0.4), 0.82)


@dataclass(frozen=True)
class Belief:
    depths: Floats
    """Numbers of unread items, from none to all, the likeliest first."""
    finds: Floats
    """How many finds are expected within each."""
    totals: Floats
    weights: Floats
    """The finds to expect among all unread items under each curve, and its probability."""

    @classmethod
    def of(cls, scores: Floats, counts: Floats, is_find: NDArray[np.bool_], prior: Prior) -> "Belief":
        """The labelled items come first, as many as `is_find` has. Each stands for its count of items."""
        order = np.argsort(-scores, kind="stable")
        size, places = counts.sum(), np.empty(len(scores))
        places[order] = counts[order].cumsum() - counts[order] / 2
        edges = np.unique(np.append(np.geomspace(3, max(size, 3), 36), np.linspace(0, size, 9)).round())
        bins, known = np.searchsorted(edges, places, "right") - 1, len(is_find)
        is_read = np.arange(len(scores)) < known
        read, found, unread, whole = (
            np.bincount(bins, weights, len(edges) - 1).astype(float)
            for weights in (is_read, np.pad(is_find, (0, len(scores) - known)), counts * ~is_read, counts)
        )
        odds, log_prior = _curves((edges[1:] + edges[:-1]) / 2 / size, read, found, prior)
        on_curve = expit(odds)
        stray = (_STRAYS[:, None] * (on_curve @ whole / size))[:, :, None]
        chances = (on_curve + stray * (1 - on_curve)).clip(1e-12, 1 - 1e-9).reshape(-1, len(read))
        log_weights = np.add.outer(np.log(prior.strays), log_prior).ravel()
        usual = _SHARE * min(2 * _USUAL_POOL / size, 1) ** 0.5
        log_weights -= (np.log(chances @ whole / size / usual) / _SHARE_DEVIATION) ** 2 / 2
        log_weights += prior.trust * (np.log(chances) @ found + np.log1p(-chances) @ (read - found))
        weights = softmax(log_weights)
        # On the odds, so that near certainty keeps its worth.
        finds = unread * chances / (chances + (1 - chances) / prior.discount)
        depths, first = np.unique(np.append(0, unread.cumsum()), return_index=True)
        return cls(depths, np.append(0, (weights @ finds).cumsum())[first], finds.sum(axis=1), weights)

    @classmethod
    def blind(cls, read: int, unread: int) -> "Belief":
        """Before any find, the labels count as random draws, and the first find leads to most others.

        Its depths are the labels to expect if the search gives up after so many more without a find.
        """
        shares, patience = np.geomspace(1e-7, 0.9, 90), np.geomspace(1, unread + 1, 24)[:, None]
        usual = min(_BLIND_SHARE * (_USUAL_POOL / (read + unread)) ** 0.5, 0.1)
        log_prior = -((np.log(shares / usual) / _BLIND_DEVIATION) ** 2) / 2
        weights, totals = softmax(log_prior + read * np.log1p(-shares)), shares * unread
        is_met = -np.expm1(-patience * shares)
        labels = is_met * (1 / shares + _FOLLOW_UP[0] * unread + _FOLLOW_UP[1] * totals) @ weights
        finds = is_met * _LED_TO * totals @ weights
        is_short = labels < unread
        depths, finds = [0, *labels[is_short], unread], [0, *finds[is_short], weights @ totals]
        return cls(np.array(depths, float), np.array(finds), totals, weights)

    def chances(self, places: Floats) -> Floats:
        """That the unread item at each place is a find. They fall along the ranking."""
        rates = np.minimum.accumulate(np.diff(self.finds) / np.diff(self.depths).clip(1e-9))
        return np.interp(places, (self.depths[1:] + self.depths[:-1]) / 2, rates)

    def remaining(self) -> tuple[float, float, float]:
        """The mean, and the counts between which it lies with the chance that is nearest to 90%."""
        unread, mean = self.depths[-1], float(self.finds[-1])
        counts = np.unique(np.append(0, np.geomspace(1, unread + 1, 150).round() - 1))
        kept = self.weights > 1e-4 * self.weights.max()
        odds = _CLUMPING / (_CLUMPING + self.totals[kept])
        below = betainc(_CLUMPING, counts[:, None] + 1, odds) @ self.weights[kept] / self.weights[kept].sum()
        below[-1] = 1
        low = int(np.searchsorted(below, 0.05))
        high = int(np.abs(below - (below[low - 1] if low else 0) - 0.9).argmin())
        return mean, min(float(counts[low]), mean), max(float(counts[high]), mean)


def _curves(places: Floats, read: Floats, found: Floats, prior: Prior) -> tuple[Floats, Floats]:
    """For each curve, the log odds at each place, and its log prior. Levels lie around the best for each."""
    top, middle, at = (share ** _POWERS[:, None] for share in (0.02, 0.5, places))
    falls = (_SLOPES[:, None] * ((at - middle) / (top - middle))[:, None]).reshape(-1, len(places))
    log_prior = np.add.outer(prior.tails, -((np.log(_SLOPES / prior.slope) / prior.deviation) ** 2) / 2)

    wanted = np.clip(found.sum(), 0.5, read.sum() - 0.5)
    level, step = np.full((len(falls), 1), -40.0), 80.0
    while (step := step / 2) > 1e-3:
        level += np.where(expit(level + falls) @ read < wanted, step, -step)[:, None]
    chances = expit(level + falls)
    spread = (prior.trust * (chances * (1 - chances)) @ read + 0.5) ** -0.5
    odds = (level + spread[:, None] * _LEVELS)[:, :, None] + falls[:, None]
    return odds.reshape(-1, len(places)), np.repeat(log_prior.ravel() + np.log(spread), len(_LEVELS))
