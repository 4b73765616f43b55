"""AdaBoost over 100 decision stumps, as SAMME above two classes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stopwise.core.jit import kernel
from stopwise.core.learning import Learner
from stopwise.core.pool import Arrays, Features, Floats, Indices
from stopwise.learners._bins import Bins
from stopwise.learners._stored import require, require_below, sizes_of

STUMPS = 100
_BINS = 64
_TINY = 1e-12


@dataclass(frozen=True)
class Stumps:
    feature: Indices
    threshold: NDArray[np.float32]
    votes: Floats
    """Shape (2, stumps, classes): each stump's vote at or below its threshold, and above it."""

    def probabilities(self, features: Features, rows: Indices) -> Floats:
        require_below(self.feature, features.matrix.shape[1], "feature")
        return _vote(features.matrix, rows, self.feature, self.threshold, self.votes)

    def arrays(self) -> Arrays:
        return vars(self)


class AdaBoost(Learner):
    def __init__(self, features: Features, seed: int) -> None:
        super().__init__(features, seed)
        self._bins = Bins.of(features.matrix, _BINS)

    def fit(self, items: Indices, labels: Indices, classes: int) -> Stumps:
        return self.fit_weighted(items, labels, classes, np.ones(len(items)))

    def fit_weighted(self, items: Indices, labels: Indices, classes: int, weights: Floats) -> Stumps:
        feature, cut, votes = _boost(self._bins.codes[items], labels, weights.astype(float), classes, STUMPS)
        # A stump that was chosen again needs testing only once.
        _, first, stump = np.unique(feature * _BINS + cut, return_index=True, return_inverse=True)
        merged = np.zeros((2, len(first), classes))
        np.add.at(merged.swapaxes(0, 1), stump, votes.swapaxes(0, 1))
        return Stumps(feature[first], self._bins.edges[feature[first], cut[first]], merged)

    @staticmethod
    def restore(arrays: Arrays) -> Stumps:
        sizes = sizes_of(
            arrays,
            feature=(np.int64, "stumps"),
            threshold=(np.float32, "stumps"),
            votes=(float, "2 stumps classes"),
        )
        require(sizes["classes"] and (arrays["feature"] >= 0).all(), "stumps")
        return Stumps(**arrays)


@kernel
def _boost(
    codes: NDArray[np.uint8], labels: Indices, weights: Floats, classes: int, rounds: int
) -> tuple[Indices, Indices, Floats]:
    count, width = codes.shape
    seen = np.count_nonzero(np.bincount(labels))
    # Features lie innermost, so that the search for a split runs over all of them at once.
    histogram = np.zeros((classes, _BINS, width))
    for row in range(count):
        _add_row(histogram[labels[row]], codes[row], weights[row])
    occupied = histogram.sum(axis=0) > 0

    features, cuts = np.zeros(rounds, np.int64), np.zeros(rounds, np.int64)
    votes = np.zeros((2, rounds, classes))
    wrong = np.empty(count, np.int64)
    for stump in range(rounds):
        feature, cut = _purest_split(histogram)
        cut = _centre_in_gap(occupied[:, feature], cut)
        below, above = (
            histogram[:, : cut + 1, feature].sum(axis=1),
            histogram[:, cut + 1 :, feature].sum(axis=1),
        )
        left, right = below.argmax(), above.argmax()
        total = below.sum() + above.sum()
        error = max(1 - (below[left] + above[right]) / total, _TINY)
        boost = (1 - error) / error * (seen - 1)
        features[stump], cuts[stump] = feature, cut
        votes[0, stump, left] = votes[1, stump, right] = np.log(boost)
        if error <= _TINY or boost <= 1 + _TINY:
            return features[: stump + 1], cuts[: stump + 1], votes[:, : stump + 1]

        # Only the misclassified rows change weight, so only they are counted again.
        mistakes = 0
        for row in range(count):
            wrong[mistakes] = row
            mistakes += labels[row] != (left if codes[row, feature] <= cut else right)
        for row in wrong[:mistakes]:
            _add_row(histogram[labels[row]], codes[row], weights[row] * (boost - 1))
            weights[row] *= boost
        if total > 1e100:
            weights /= total
            histogram /= total
    return features, cuts, votes


@kernel
def _add_row(histogram: Floats, codes: NDArray[np.uint8], weight: float) -> None:
    for feature in range(len(codes)):
        histogram[codes[feature], feature] += weight


@kernel
def _purest_split(histogram: Floats) -> tuple[int, int]:
    """The feature and the last bin on the left that give the least Gini impurity."""
    classes, bins, width = histogram.shape
    totals = np.array([histogram[label, :, 0].sum() for label in range(classes)])
    total = totals.sum()
    floor = total * _TINY
    running = np.zeros((classes, width))
    left, left_squares, right_squares = np.empty(width), np.empty(width), np.empty(width)
    best, best_cut = np.zeros(width), np.zeros(width, np.int64)
    for cut in range(bins - 1):
        left[:] = left_squares[:] = right_squares[:] = 0.0
        for label in range(classes):
            whole = totals[label]
            for feature in range(width if whole else 0):
                weight = running[label, feature] + histogram[label, cut, feature]
                running[label, feature] = weight
                left[feature] += weight
                left_squares[feature] += weight * weight
                right_squares[feature] += (whole - weight) * (whole - weight)
        for feature in range(width):
            purity = left_squares[feature] / max(left[feature], floor)
            purity += right_squares[feature] / max(total - left[feature], floor)
            better = purity > best[feature]
            best[feature] = purity if better else best[feature]
            best_cut[feature] = cut if better else best_cut[feature]
    feature = int(best.argmax())
    return feature, best_cut[feature]


@kernel
def _centre_in_gap(occupied: NDArray[np.bool_], cut: int) -> int:
    """Of the cuts that split the training rows alike, the middle one generalises best."""
    last = cut
    while last + 1 < len(occupied) and not occupied[last + 1]:
        last += 1
    return (cut + last) // 2


@kernel
def _vote(
    matrix: NDArray[np.float32],
    rows: Indices,
    feature: Indices,
    threshold: NDArray[np.float32],
    votes: Floats,
) -> Floats:
    stumps, classes = votes.shape[1:]
    base = votes[0].sum(axis=0)
    shift = np.ascontiguousarray((votes[1] - votes[0]).T)
    columns = feature.astype(np.uint32)
    above = np.empty(stumps)
    result = np.empty((len(rows), classes))
    for at, row in enumerate(rows):
        values = matrix[row]
        for stump in range(stumps):
            above[stump] = values[columns[stump]] > threshold[stump]
        top = -np.inf
        for label in range(classes):
            score = base[label]
            for stump in range(stumps):
                score += shift[label, stump] * above[stump]
            result[at, label] = score
            top = max(top, score)
        total = 0.0
        for label in range(classes):
            result[at, label] = np.exp(result[at, label] - top)
            total += result[at, label]
        for label in range(classes):
            result[at, label] /= total
    return result


METHOD = AdaBoost
