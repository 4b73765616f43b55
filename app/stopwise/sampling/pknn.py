"""PKNN (after Jain and Kapoor 2009): the item whose mean similarities to the classes are most even."""

import numpy as np
from scipy.special import entr

from stopwise.core.pool import Floats
from stopwise.sampling._posterior import Posterior, PosteriorSampler


class NeighbourEntropy(PosteriorSampler):
    def worth(self, posterior: Posterior) -> Floats:
        members = posterior.labels == np.arange(posterior.scores.shape[1])[:, None]
        evidence = members / np.maximum(members.sum(axis=1, keepdims=True), 1) @ posterior.similarity + 1e-300
        entropy: Floats = entr(evidence / evidence.sum(axis=0)).sum(axis=0)
        return entropy


METHOD = NeighbourEntropy
