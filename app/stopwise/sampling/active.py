"""The item with the smallest margin, every time. Its errors stand in as evidence, and run high."""

from stopwise.core.learning import Training
from stopwise.core.pool import Indices
from stopwise.core.sampler import Sampler
from stopwise.sampling._ranking import highest, margins


class Active(Sampler):
    picks_are_evidence = True

    def rank(self, training: Training, candidates: Indices, count: int) -> Indices:
        probabilities = training.probabilities(candidates)
        scores = probabilities if training.metric.is_plain else -training.metric.risks(probabilities)
        return highest(candidates, -margins(scores), count)


METHOD = Active
