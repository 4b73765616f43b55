"""Expected error reduction: the item whose answer should lower the model's own estimate of its error most."""

import numpy as np

from stopwise.core.learning import Model, Training, fit
from stopwise.core.pool import Floats, Indices
from stopwise.sampling.active import Active

SHORTLIST = 10
"""Items that are tried. Each costs a fit for each of its likeliest answers."""
_ANSWERS = 3
_SAMPLE = 1_000


class ExpectedErrorReduction(Active):
    def rank(self, training: Training, candidates: Indices, count: int) -> Indices:
        ranked = super().rank(training, candidates, max(count, SHORTLIST))
        tried = ranked[:SHORTLIST]
        ranked[:SHORTLIST] = tried[np.argsort(-expected_gains(training, tried), kind="stable")]
        return ranked[:count]


def expected_gains(training: Training, items: Indices) -> Floats:
    """For each item, the error that the model expects now, less what it expects after the item's answer."""
    # The stop rule asks about the same items, so the results are kept for as long as the training is.
    after: dict[int, float] = vars(training).setdefault("_expected_errors", {})
    for item, chances in zip(items.tolist(), training.probabilities(items), strict=True):
        if item not in after:
            answers = np.argsort(-chances, kind="stable")[:_ANSWERS]
            errors = [expected_error(training, _model_with(training, item, answer)) for answer in answers]
            after[item] = float(np.average(errors, weights=chances[answers]))
    now = expected_error(training, training.model)
    return np.array([now - after[item] for item in items.tolist()])


def _model_with(training: Training, item: int, answer: int) -> Model:
    items, labels = np.append(training.items, item), np.append(training.labels, answer)
    return fit(training.learner, items, labels, training.classes)


def expected_error(training: Training, model: Model) -> float:
    """The error on the pool if the model's probabilities were true (the thesis's Eq. 4.1)."""
    chances = model.probabilities(training.features, pool_sample(training))
    risks = training.metric.risks(chances)
    return float(risks.min(axis=1).mean())


def pool_sample(training: Training) -> Indices:
    """A fixed random set of items. It strides through the order, whose head is labelled first."""
    return training.order[:: -(-len(training.order) // _SAMPLE)].copy()


METHOD = ExpectedErrorReduction
