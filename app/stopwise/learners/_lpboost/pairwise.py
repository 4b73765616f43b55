"""A classifier for each pair of classes, with nu and the vote fitted on held-out labels."""

from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from stopwise.core import methods
from stopwise.core.learning import Learner
from stopwise.core.pool import Arrays, Features, Floats, Indices
from stopwise.learners._lpboost import voting
from stopwise.learners._lpboost.boosting import Booster
from stopwise.learners._lpboost.ensemble import NONE, Ensemble
from stopwise.learners._lpboost.regions import Regions
from stopwise.learners._stored import require_below, sizes_of

SLACKS = (0.7, 0.4, 0.2, 0.08, 0.02)
"""Candidates for nu, as shares of the value above which always naming the larger class is optimal."""
FOLDS = 3
_ENOUGH_HELD_OUT = 200
TOLERANCE = 0.25
_TRIAL_TOLERANCE = 0.5
_BLOCK = 4_096


@dataclass(frozen=True)
class Pairwise:
    pairs: Indices
    """For each ensemble, the class of its positive margins and that of its negative ones."""
    ensembles: list[Ensemble]
    vote: voting.Vote
    directions: int

    def probabilities(self, features: Features, rows: Indices) -> Floats:
        blocks = np.array_split(rows, len(rows) // _BLOCK + 1)
        scores = [self.vote.scores(_margins(self.ensembles, features, b, self.directions)) for b in blocks]
        return np.asarray(softmax(np.concatenate(scores), axis=1))

    def arrays(self) -> Arrays:
        weak = {
            name: np.concatenate([vars(e)[name] for e in self.ensembles]) for name in Ensemble.__annotations__
        }
        ends = np.cumsum([len(ensemble.weight) for ensemble in self.ensembles])
        return (
            weak
            | vars(self.vote)
            | {"pairs": self.pairs, "ends": ends, "directions": np.array(self.directions)}
        )


class LPBoost(Learner):
    directions = 0
    """4 for relations A, 8 for relations B."""
    count_votes = staticmethod(voting.weighted)

    def __init__(self, features: Features, seed: int) -> None:
        super().__init__(features, seed)
        self._has_regions = Regions.of(features) is not None
        if self.directions:
            methods.check_needs(["regions"], features.extras)
        # A new label changes only the pairs of its class; the others are kept from the last fit.
        self._kept: dict[tuple[bytes, bytes, tuple[float, ...]], list[Ensemble]] = {}
        self._earlier = self._kept

    def fit(self, items: Indices, labels: Indices, classes: int) -> Pairwise:
        ensembles, ballots = self.fit_pairs(items, labels, classes)
        return Pairwise(ballots.pairs, ensembles, self.count_votes(ballots), self.directions)

    def fit_pairs(
        self, items: Indices, labels: Indices, classes: int
    ) -> tuple[list[Ensemble], voting.Ballots]:
        self._earlier, self._kept = self._kept, {}
        # Detections speak only for the first class of a pair, so with them both orders are needed.
        pairs = np.array(list((permutations if self._has_regions else combinations)(np.unique(labels), 2)))
        trials = [
            (held, self._boost_pairs(pairs, items[~held], labels[~held], SLACKS)) for held in _folds(labels)
        ]
        errors = np.zeros(len(SLACKS))
        for held, by_slack in trials:
            errors += [self._error(pairs, ensembles, items[held], labels[held]) for ensembles in by_slack]
        choice = int(errors.argmin())

        ensembles = self._boost_pairs(pairs, items, labels, (SLACKS[choice],))[0]
        trained = _margins(ensembles, self.features, items, self.directions)
        # Items of classes too small to hold out must stand in for themselves.
        held_out, judged = trained.copy(), np.bincount(labels)[labels] < FOLDS
        for held, by_slack in trials:
            held_out[held] = _margins(by_slack[choice], self.features, items[held], self.directions)
            judged |= held
        return ensembles, voting.Ballots(pairs, classes, trained, labels, held_out[judged], labels[judged])

    def _error(self, pairs: Indices, ensembles: list[Ensemble], items: Indices, labels: Indices) -> float:
        """Mistakes over all pairs, smoothed to tell apart candidates that make the same ones."""
        error = 0.0
        for (first, second), ensemble in zip(pairs, ensembles, strict=True):
            if (of_pair := (labels == first) | (labels == second)).any():
                margins = ensemble.margins(self.features, items[of_pair], self.directions)
                margins *= np.where(labels[of_pair] == first, 1, -1) / (np.abs(margins).mean() + 1e-9)
                error += expit(-8 * margins).sum()
        return error

    def _boost_pairs(
        self, pairs: Indices, items: Indices, labels: Indices, slacks: tuple[float, ...]
    ) -> list[list[Ensemble]]:
        """For each slack, an ensemble for each pair."""
        by_pair = [
            self._boost(items[labels == first], items[labels == second], slacks) for first, second in pairs
        ]
        return [list(ensembles) for ensembles in zip(*by_pair, strict=True)]

    def _boost(self, positives: Indices, negatives: Indices, slacks: tuple[float, ...]) -> list[Ensemble]:
        key = (positives.tobytes(), negatives.tobytes(), slacks)
        if (ensembles := self._earlier.get(key)) is None:
            rows = np.concatenate([positives, negatives])
            booster = Booster(self.features, rows, np.arange(len(rows)) < len(positives), self.directions)
            largest_nu = 2 * min(len(positives), len(negatives)) / len(rows)
            tolerance = TOLERANCE if len(slacks) == 1 else _TRIAL_TOLERANCE
            ensembles = [booster.run(slack * largest_nu, tolerance) for slack in slacks]
        self._kept[key] = ensembles
        return ensembles

    @staticmethod
    def restore(arrays: Arrays) -> Pairwise:
        sizes_of(
            arrays,
            feature=(np.int64, "weak"),
            threshold=(np.float32, "weak"),
            above=(bool, "weak"),
            anchor=(np.int64, "weak"),
        )
        fields = [np.split(arrays[name], arrays["ends"][:-1]) for name in Ensemble.__annotations__]
        ensembles = [Ensemble(*parts) for parts in zip(*fields, strict=True)]
        for anchor in (ensemble.anchor for ensemble in ensembles):
            require_below(anchor[anchor != NONE], np.flatnonzero(anchor != NONE), "anchor")
        vote = voting.Vote(arrays["coefficients"], arrays["intercepts"], arrays["hard"])
        return Pairwise(arrays["pairs"], ensembles, vote, int(arrays["directions"].item()))


def _folds(labels: Indices) -> list[NDArray[np.bool_]]:
    """The items to hold out in turn, from each class that can spare some. Many labels need fewer turns."""
    turns = np.full(len(labels), -1)
    for label in np.flatnonzero(np.bincount(labels) >= FOLDS):
        members = np.flatnonzero(labels == label)
        turns[members] = np.arange(len(members)) % FOLDS
    return [turns == turn for turn in range(turns.max() + 1) if turn * len(labels) / FOLDS < _ENOUGH_HELD_OUT]


def _margins(ensembles: list[Ensemble], features: Features, rows: Indices, directions: int) -> Floats:
    return np.column_stack([ensemble.margins(features, rows, directions) for ensemble in ensembles])
