"""GP-Var (Kapoor et al. 2010): the item whose scores have the largest variance."""

from stopwise.core.pool import Floats
from stopwise.sampling._posterior import Posterior, PosteriorSampler


class LargestVariance(PosteriorSampler):
    def worth(self, posterior: Posterior) -> Floats:
        return posterior.variance


METHOD = LargestVariance
