"""What a discovery study runs, and the pool with junk and hidden classes that each run gets."""

from dataclasses import dataclass

import numpy as np

from stopwise.core.pool import Features, Indices, Pool
from stopwise.core.space import Points
from stopwise.errors import InvalidInput
from stopwise.simulation.discovery.settings import Settings
from stopwise.simulation.task import Holdout, Task

MADE_JUNK = ("scattered", "clustered")


@dataclass(frozen=True)
class Scenario:
    labelled: Pool
    settings: Settings
    junk: Points | None = None
    """Features to draw junk from. Without them it is made from labelled items."""

    def task(self, seed: int) -> Task:
        labelled, settings, random = self.labelled, self.settings, np.random.default_rng([seed, 3])
        is_first = labelled.duplicates == np.arange(len(labelled.duplicates))
        rows = random.permutation(np.flatnonzero((labelled.known >= 0) & is_first))
        test, rest = np.split(rows, [min(len(rows) // 3, settings.max_test)])

        share = settings.junk_share
        size = min(settings.max_pool, len(rest) / (1 - share))
        if share and self.junk is not None:
            size = min(size, len(self.junk) / share)
        named = self._thinned(rest, round(size * (1 - share)), random)
        if not len(named) or not len(test):
            raise InvalidInput("pool_too_small", "The pool or the test set would hold no item with a name.")
        junk = self._junk(rest, round(size * share), random)

        codes, start = labelled.known[named], np.full(len(named) + len(junk), -1)
        known = np.argsort(-np.bincount(codes), kind="stable")[: len(np.unique(codes))]
        known = (known if settings.tail else random.permutation(known))[: settings.start_classes]
        for number, code in enumerate(known):
            start[np.flatnonzero(codes == code)[: settings.start_labels]] = number

        matrix, names = labelled.features.matrix, np.array(labelled.known_names, object)
        features = Features(np.vstack([matrix[named], junk]))
        pool = Pool(features, np.arange(len(start)), start, names[known].tolist())
        holdout = Holdout(Features(matrix[test]), names[labelled.known[test]].tolist())
        return Task(pool, [*names[codes], *[None] * len(junk)], holdout)

    def _thinned(self, rows: Indices, count: int, random: np.random.Generator) -> Indices:
        """A weighted draw without replacement."""
        ranks = 1.0 + random.permutation(len(self.labelled.known_names))
        waits = random.exponential(ranks[self.labelled.known[rows]] ** self.settings.tail)
        return rows[np.argsort(waits)[:count]]

    def _junk(self, rows: Indices, count: int, random: np.random.Generator) -> Points:
        if self.junk is not None:
            return self.junk[random.choice(len(self.junk), count, replace=False)]
        sources = self.labelled.features.matrix[random.choice(rows, count, replace=count > len(rows))]
        shuffle = random.permuted if self.settings.junk == "scattered" else random.permutation
        return shuffle(sources, axis=1)
