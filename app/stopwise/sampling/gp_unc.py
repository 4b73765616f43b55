"""GP-Unc (Kapoor et al. 2010): the item with a score fewest standard deviations from zero."""

import numpy as np

from stopwise.core.pool import Floats
from stopwise.sampling._posterior import Posterior, PosteriorSampler


class LeastCertain(PosteriorSampler):
    def worth(self, posterior: Posterior) -> Floats:
        nearest: Floats = np.abs(posterior.scores).min(axis=1)
        return -nearest / posterior.deviation


METHOD = LeastCertain
