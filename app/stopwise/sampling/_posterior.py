"""The base of the samplers that reason with a Gaussian process of their own, whatever the queue's learner."""

from abc import abstractmethod

import numpy as np

from stopwise.contract.spec import QueueSettings
from stopwise.core.jit import kernel as compiled
from stopwise.core.learning import Training
from stopwise.core.pool import Floats, Indices
from stopwise.core.sampler import Sampler
from stopwise.learners._gp.factor import Factor
from stopwise.learners._gp.kernel import Kernel, KernelChoice, targets
from stopwise.sampling._ranking import highest

_RENEWAL = 256
"""Answers after which a large pool gets a new working set."""
_NAMED, _REFUSED = 2_048, 512
"""The latest answers of each kind that are taken into account."""


class Posterior:
    """What the answers imply for a working set of items. One more answer is a rank-one update."""

    def __init__(self, choice: KernelChoice, factor: Factor, rows: Indices) -> None:
        self.rows = rows
        self.factor = factor
        self.points = choice.points(rows)
        self.variance = np.ones(len(rows))
        self.labels: Indices = np.empty(0, np.int64)
        """For each of the factor's items; -1 for a refusal."""
        self.scores = np.empty((len(rows), 0))
        self.refusal_scores = np.empty(len(rows))
        self._similarity = np.empty((0, len(rows)))
        self._whitened = np.empty((0, len(rows)))
        self._covariance: Floats | None = None
        self._conditioned = 0

    @property
    def similarity(self) -> Floats:
        """The kernel between the answered items and the rows."""
        return self._similarity[: len(self.labels)]

    @property
    def deviation(self) -> Floats:
        """Of a score as it would be observed, with noise."""
        return np.sqrt(self.variance + self.factor.kernel.noise)

    def update(self, labels: Indices, classes: int) -> None:
        """Take in the items that the factor has gained, and the current labels of all of them."""
        factor, start, size = self.factor, len(self.labels), len(labels)
        if size > len(self._whitened):
            more = ((0, size + size // 4 + 64 - len(self._whitened)), (0, 0))
            self._similarity, self._whitened = np.pad(self._similarity, more), np.pad(self._whitened, more)
        self.labels = labels
        self._similarity[start:size] = factor.kernel(factor.points[start:], self.points)
        self._whitened[start:size] = factor.matrix[start:] @ self.similarity
        self.variance = self.variance - np.square(self._whitened[start:size]).sum(axis=0)
        scores = (factor.matrix @ targets(labels + 1, classes + 1)).T @ self._whitened[:size]
        self.refusal_scores, self.scores = scores[0], np.ascontiguousarray(scores[1:].T)

    def covariance(self) -> Floats:
        if self._covariance is None:
            self._covariance = self.factor.kernel(self.points, self.points)
            self._density: Floats = self._covariance.mean(axis=1)
        news = self._whitened[self._conditioned : len(self.labels)]
        if len(news) > 4:
            self._covariance -= news.T @ news
        else:
            _subtract_outer(self._covariance, news)
        self._conditioned = len(self.labels)
        return self._covariance

    def density(self) -> Floats:
        """The Parzen estimate: each row's mean similarity to the rows."""
        self.covariance()
        return self._density


class PosteriorSampler(Sampler):
    picks_are_evidence = True
    is_guided = False
    needs_window = False
    working_set = 2_000
    """A pool up to this size is scored exactly; of a larger one, a random part stands for the whole."""
    models_refusals = False

    def __init__(self, spec: QueueSettings) -> None:
        super().__init__(spec)
        self._training: Training | None = None
        self._posterior: Posterior | None = None

    @abstractmethod
    def worth(self, posterior: Posterior) -> Floats:
        """A score for each row of the working set; the highest is asked first."""

    def choose(self, posterior: Posterior, free: Indices, count: int) -> Indices:
        """The best `count` of the `free` positions in the working set."""
        return highest(free, self.worth(posterior)[free], count)

    def rank(self, training: Training, candidates: Indices, count: int) -> Indices:
        posterior = self.posterior(training)
        position = np.full(len(training.features), -1, np.int32)
        position[posterior.rows] = np.arange(len(posterior.rows))
        places = position[candidates]
        free = places[places >= 0].astype(np.int64)
        ranked = posterior.rows[self.choose(posterior, free, count) if len(free) else free]
        return ranked if len(ranked) == count else np.append(ranked, candidates[places < 0])[:count]

    def posterior(self, training: Training) -> Posterior:
        if not self._training or self._training.features is not training.features:
            self._choice = KernelChoice(training.features)
            self._factor, self._posterior = Factor(self._choice, Kernel()), None
        self._training = training
        named = _latest(training.items, _NAMED)
        refused = _latest(training.refused, _REFUSED) if self.models_refusals else named[:0]
        answers = np.full(len(training.features), -2)
        answers[named], answers[refused] = training.labels[len(training.items) - len(named) :], -1

        # The order of the answers does not matter to a Gaussian process, so new ones go at the end.
        items, old = np.append(named, refused), self._factor.items
        kernel = self._choice(training.items, training.labels)
        if kernel == self._factor.kernel and (answers[old] > -2).all():
            items = np.append(old, items[~np.isin(items, old)])
        else:
            self._factor, self._posterior = Factor(self._choice, kernel), None
        self._factor.follow(items)

        rows = self._rows(training)
        if not self._posterior or not np.array_equal(rows, self._posterior.rows):
            self._posterior = Posterior(self._choice, self._factor, rows)
        self._posterior.update(answers[items], training.classes)
        return self._posterior

    def _rows(self, training: Training) -> Indices:
        if len(training.order) <= self.working_set:
            return training.order
        turn = (len(training.items) + len(training.refused)) // _RENEWAL
        return training.order.take(np.arange(self.working_set) + turn * self.working_set, mode="wrap")


def _latest(items: Indices, most: int) -> Indices:
    """The oldest go a quarter at a time, because dropping any means starting again."""
    step = most // 4
    return items[max(-(-(len(items) - most) // step) * step, 0) :]


@compiled
def _subtract_outer(matrix: Floats, vectors: Floats) -> None:
    for row in range(len(matrix)):
        for vector in vectors:
            factor = vector[row]
            for column in range(len(vector)):
                matrix[row, column] -= factor * vector[column]
