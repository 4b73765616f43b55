"""Expected model output change (Käding et al. 2015), weighted by density and by the chance of a name."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from stopwise.core.jit import kernel
from stopwise.core.pool import Floats, Indices
from stopwise.sampling._posterior import Posterior, PosteriorSampler

_DRAWS = 100


class Emoc(PosteriorSampler):
    models_refusals = True
    weighs_density = True

    def chances(self, posterior: Posterior) -> Floats:
        """For each row, the share of random draws of its scores that each class wins."""
        random = np.random.default_rng([self.spec.seed, len(posterior.labels)])
        noise = random.standard_normal((posterior.scores.shape[1], _DRAWS), np.float32)
        return _wins(posterior.scores / posterior.deviation[:, None], noise)

    def change(self, posterior: Posterior, chances: Floats) -> Floats:
        """The expected L1 change of the scores, which is a part for the pool times a part for the answer."""
        scores = posterior.scores
        reach = _mean_magnitudes(posterior.covariance()) / posterior.deviation**2
        if_other, if_this = np.abs(1 + scores), np.abs(1 - scores)
        change: Floats = reach * (if_other + chances * (if_this - if_other)).sum(axis=1)
        return change

    def worth(self, posterior: Posterior) -> Floats:
        worth = self.change(posterior, self.chances(posterior))
        if self.weighs_density:
            worth *= posterior.density()
        if (posterior.labels < 0).any():
            worth *= ndtr(-posterior.refusal_scores / posterior.deviation)
        return worth

    def choose(self, posterior: Posterior, free: Indices, count: int) -> Indices:
        """Each pick discounts the items that its answer would speak for, so that a list is not all alike."""
        worth, picks = self.worth(posterior)[free], []
        covariance, deviation = posterior.covariance(), posterior.deviation
        for _ in range(min(count, len(free))):
            best = worth.argmax()
            picks.append(pick := free[best])
            worth *= 1 - (covariance[pick, free] / (deviation[pick] * deviation[free])) ** 2
            worth[best] = -np.inf
        return np.array(picks, np.int64)


@kernel
def _wins(scores: Floats, noise: NDArray[np.float32]) -> Floats:
    shares = np.zeros(scores.shape)
    best, winner = np.empty(_DRAWS, np.float32), np.zeros(_DRAWS, np.int32)
    for row in range(len(scores)):
        best[:] = -np.inf
        for column in range(scores.shape[1]):
            score = np.float32(scores[row, column])
            for draw in range(_DRAWS):
                drawn = score + noise[column, draw]
                winner[draw] = column if drawn > best[draw] else winner[draw]
                best[draw] = max(drawn, best[draw])
        for won in winner:
            shares[row, won] += 1 / _DRAWS
    return shares


@kernel
def _mean_magnitudes(matrix: Floats) -> Floats:
    means = np.empty(len(matrix))
    for row in range(len(matrix)):
        total = 0.0
        for column in range(matrix.shape[1]):
            total += abs(matrix[row, column])
        means[row] = total / matrix.shape[1]
    return means


METHOD = Emoc
