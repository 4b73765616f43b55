"""1-vs-2 (Joshi et al. 2009): the item with the smallest gap between its two highest scores."""

from stopwise.core.pool import Floats
from stopwise.sampling._posterior import Posterior, PosteriorSampler
from stopwise.sampling._ranking import margins


class OneVsTwo(PosteriorSampler):
    def worth(self, posterior: Posterior) -> Floats:
        return -margins(posterior.scores)


METHOD = OneVsTwo
