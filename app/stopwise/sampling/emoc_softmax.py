"""EMOC with class probabilities from a softmax fitted to leave-one-out scores (the paper's Eq. S3)."""

import numpy as np

from stopwise.core.learning import softmax
from stopwise.core.logistic import most_probable
from stopwise.core.pool import Floats, Indices
from stopwise.learners._gp.kernel import targets
from stopwise.sampling._posterior import Posterior
from stopwise.sampling.emoc import Emoc

_USUAL_SLOPE = 2.0


class SoftmaxEmoc(Emoc):
    def chances(self, posterior: Posterior) -> Floats:
        labels, named = posterior.labels, posterior.labels >= 0
        _, left_out = posterior.factor.solve(targets(labels, posterior.scores.shape[1]))
        slopes, offsets = fit_softmax(left_out[named], labels[named])
        return softmax(slopes * posterior.scores + offsets)


def fit_softmax(scores: Floats, labels: Indices) -> Floats:
    """A slope and an offset for each class. A unit normal prior keeps them finite."""
    classes = scores.shape[1]
    prior = np.repeat([_USUAL_SLOPE, 0.0], classes)
    inputs, actual = np.hstack([scores, np.ones_like(scores)]), np.tile(targets(labels, classes) > 0, 2)
    same_class = np.tile(np.eye(classes), (2, 2))

    def likelihood(weights: Floats) -> tuple[Floats, Floats]:
        chances = np.tile(softmax(weights[:classes] * scores + weights[classes:]), 2)
        weighted = chances * inputs
        return ((actual - chances) * inputs).sum(axis=0), same_class * (
            weighted.T @ inputs
        ) - weighted.T @ weighted

    return most_probable(likelihood, prior, np.ones(2 * classes)).reshape(2, classes)


METHOD = SoftmaxEmoc
