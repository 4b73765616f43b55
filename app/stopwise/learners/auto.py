"""The default learner: a blend of trees, kernels, a linear model and a graph of the pool."""

from dataclasses import dataclass

import numpy as np

from stopwise.core.learning import MOST_REVIEWED, Learner, Reviewed, reviewed_places, softmax
from stopwise.core.pool import Arrays, Features, Floats, Indices
from stopwise.core.space import squared_distances
from stopwise.learners._auto import ridge
from stopwise.learners._auto.forest import LANES, Forest, grow
from stopwise.learners._auto.graph import Landmarks, spread
from stopwise.learners._auto.pool_graph import PoolGraph
from stopwise.learners._auto.scale import Matrix, Scale
from stopwise.learners._auto.stack import weigh
from stopwise.learners._stored import require, sizes_of

_TREES = 64
_TRIED_SHARE = 0.5
_KERNELS = ((1.0, 0.03), (3.0, 0.0003), (0.3, 0.05))
"""The length scale and the ridge of each."""
_LINEAR_RIDGE = 0.1
_GRAPH_RIDGE = 0.03
_PRIOR = np.array([1.5, 0.5, 1.5, 1.5, 0.3, 0.3])
"""The weights before any label: forest, linear model, graph, and each kernel."""
_EVEN_RIDGE, _EVEN_PRIOR = 1.0, 3.0
_LOPSIDED = (0.5, 0.8)
"""The share of the labels that evening the classes out removes, from where it begins to count to fully."""
_LEAST_WEIGHT = 1e-4
_MAX_SUPPORT = 2_048
_MAX_ROWS = 50_000
_CHUNK = 2_048
_CELLS_IN_CACHE = 65_536


@dataclass(frozen=True)
class Review:
    """How a fit went."""

    rows: Indices
    """Positions among the labels: all of them, or a fair sample."""
    probabilities: Floats
    """For each of `rows`, what the blend says of each class seen when it does not train on that row."""
    weights: Floats
    """Of the forest, the linear model, the graph, and each kernel."""


@dataclass(frozen=True)
class Blend:
    """A softmax over the sum of its members' scores, whose weights are already folded in."""

    class_counts: Indices
    scale: Scale
    forest: Forest
    forest_weight: Floats
    linear: Matrix
    """A row for each column, then the intercept."""
    landmarks: Landmarks
    landmark_scores: Matrix
    support: Matrix
    lengths: Floats
    support_weights: Matrix
    """For each of `lengths`, a row for each support point."""
    review: Review | None
    """Left out when the model is stored."""

    def probabilities(self, features: Features, rows: Indices) -> Floats:
        result = np.empty((len(rows), len(self.class_counts)))
        for start in range(0, len(rows), _CHUNK):
            shares = softmax(self._scores(features, rows[start : start + _CHUNK]).astype(float))
            result[start : start + _CHUNK] = self.of_all_classes(shares)
        return result

    def of_all_classes(self, shares: Floats) -> Floats:
        """A class that was never seen keeps the share that Laplace's rule gives it."""
        seen = np.flatnonzero(self.class_counts)
        unseen = 1 / (self.class_counts.sum() + len(self.class_counts))
        result = np.full((len(shares), len(self.class_counts)), unseen)
        result[:, seen] = shares * (1 - unseen * (len(self.class_counts) - len(seen)))
        return result

    def _scores(self, features: Features, rows: Indices) -> Matrix:
        points = self.scale.points(features.matrix, rows)
        scores: Matrix = points @ self.linear[:-1] + self.linear[-1]
        if self.forest_weight[0]:
            scores += self.forest_weight[0] * self.forest.votes(points, scores.shape[1])
        if self.landmark_scores.any():
            scores += spread(self.landmarks.links(self.scale, features, rows), self.landmark_scores)
        if len(self.lengths):
            squares = squared_distances(points, self.support)
            step = _CELLS_IN_CACHE // len(self.support)
            for start in range(0, len(rows), step):
                distances = np.sqrt(squares[start : start + step])
                for length, weights in zip(self.lengths.tolist(), self.support_weights, strict=True):
                    scores[start : start + step] += ridge.matern(distances, length) @ weights
        return scores

    def arrays(self) -> Arrays:
        parts = {**vars(self), **vars(self.scale), **vars(self.forest), **vars(self.landmarks)}
        return {name: part for name, part in parts.items() if isinstance(part, np.ndarray)}


class Auto(Learner):
    most_taught = MOST_REVIEWED

    def __init__(self, features: Features, seed: int) -> None:
        super().__init__(features, seed)
        self.space = PoolGraph(features, seed)
        self._kernels = ridge.Kernels(_KERNELS)

    def fit(self, items: Indices, labels: Indices, classes: int) -> Blend:
        return self.fit_weighted(items, labels, classes, np.ones(len(items)))

    def fit_weighted(self, items: Indices, labels: Indices, classes: int, weights: Floats) -> Blend:
        return self._fit(items, labels, classes, weights, _MAX_SUPPORT)

    def fit_reviewed(self, items: Indices, labels: Indices, classes: int, weights: Floats) -> Reviewed:
        blend = self._fit(items, labels, classes, weights, MOST_REVIEWED)
        assert blend.review
        return Reviewed(blend, blend.review.rows, blend.of_all_classes(blend.review.probabilities))

    def _fit(self, items: Indices, labels: Indices, classes: int, weights: Floats, most_judged: int) -> Blend:
        space, counts, rows = self.space, np.bincount(labels, minlength=classes), _rows_to_fit(labels)
        items, (seen, labels) = items[rows], np.unique(labels[rows], return_inverse=True)
        points, targets = space.points(items), np.eye(len(seen))[labels]
        # Only ratios count: labels that are all unsure still train a whole model.
        weights = np.maximum(weights[rows] / weights[rows].max(), _LEAST_WEIGHT)
        judged = reviewed_places(len(items), most_judged)

        tried = _TRIED_SHARE * max(points.shape[1], LANES)
        forest, votes = grow(points, labels, weights, _TREES, tried, self.seed)
        linear, linear_out = ridge.linear(points, targets, weights, _LINEAR_RIDGE)
        graph, graph_out = ridge.linear(space.graph_points(items), targets, weights, _GRAPH_RIDGE)
        if len(items) <= _MAX_SUPPORT:
            support, kernels = judged, self._kernels.fit(items, points, targets, weights)
        else:
            support = self._closest_calls(votes)
            kernels = ridge.on_support(_KERNELS[:2], points, targets, weights, support, judged)

        held_out = [member[judged].astype(float) for member in (votes, linear_out, graph_out)]
        held_out += [left_out for _, left_out in kernels]
        prior, members = _PRIOR[: len(held_out)], len(held_out)
        if even := _even_linear(points, targets, weights):
            held_out, prior = [*held_out, even[1][judged]], np.append(prior, _EVEN_PRIOR)
        blend = weigh(held_out, labels[judged], weights[judged], prior)
        forest_weight, linear_weight, graph_weight, *kernel_weights = blend[:members].tolist()
        used = np.flatnonzero(kernel_weights)
        duals = np.array([weight * dual for weight, (dual, _) in zip(kernel_weights, kernels, strict=True)])
        linear *= linear_weight
        if even:
            linear += blend[-1] * even[0]
        # Each kernel has a constant term.
        linear[-1] += duals.sum(axis=(0, 1))
        return Blend(
            class_counts=counts,
            scale=space.scale,
            forest=forest,
            forest_weight=np.array([forest_weight]),
            linear=linear,
            landmarks=space.landmarks,
            landmark_scores=graph_weight * (space.waves @ graph[:-1] + graph[-1]),
            support=points[support],
            lengths=np.array(_KERNELS)[used, 0],
            support_weights=duals[used].astype(np.float32),
            review=Review(rows[judged], softmax(np.tensordot(blend, held_out, 1)), blend[:members]),
        )

    def _closest_calls(self, votes: Matrix) -> Indices:
        """The rows that the kernels have room for: mostly those that the trees are least sure of."""
        top = np.partition(votes, -2, axis=1)
        luck = np.random.default_rng(self.seed).random(len(votes))
        return np.sort(np.argsort(luck * (top[:, -1] - top[:, -2] + 0.1))[:_MAX_SUPPORT])

    @staticmethod
    def restore(arrays: Arrays) -> Blend:
        _check(arrays)
        rest = dict(arrays)
        return Blend(
            scale=Scale(rest.pop("knots"), rest.pop("slopes"), rest.pop("offset")),
            forest=Forest(rest.pop("nodes"), rest.pop("roots")),
            landmarks=Landmarks(rest.pop("axes"), rest.pop("places")),
            review=None,
            **rest,
        )


def _even_linear(points: Matrix, targets: Floats, weights: Floats) -> tuple[Matrix, Floats] | None:
    """A linear member for which no class outweighs the middle one; None if the classes are about even.

    To the other members, a few labels of a rare class are mostly exceptions to remember.
    """
    counts = weights @ targets
    evened = weights * (targets @ np.minimum(np.quantile(counts, 0.5, method="lower") / counts, 1))
    if not (say := float(np.interp(1 - evened.sum() / weights.sum(), _LOPSIDED, (0, 1)))):
        return None
    coefficients, left_out = ridge.linear(points, targets, evened, _EVEN_RIDGE)
    return say * coefficients, say * left_out


def _check(arrays: Arrays) -> None:
    """What the compiled kernels rely on. NumPy checks the rest as it goes."""
    sizes = sizes_of(
        arrays,
        class_counts=(np.int64, "classes"),
        knots=(np.float32, "knots width"),
        slopes=(np.float32, "pieces width"),
        offset=(np.float32, "width"),
        nodes=(np.uint32, "nodes 4"),
        roots=(np.uint32, "trees"),
        linear=(np.float32, "terms seen"),
        axes=(np.float32, "width axes"),
        places=(np.float32, "axes landmarks"),
    )
    require(sizes["knots"] == sizes["pieces"] + 1, "shape of knots")
    require(sizes["axes"] % 4 == 0 and 0 < sizes["landmarks"] < 2**15, "shape of places")
    require(
        arrays["landmark_scores"].shape == (sizes["landmarks"], sizes["seen"]), "shape of landmark_scores"
    )
    Forest(arrays["nodes"], arrays["roots"]).check(sizes["width"], sizes["seen"])


def _rows_to_fit(labels: Indices) -> Indices:
    """All labels; of a huge import, an even sample with the newest and one of each class."""
    rows = np.arange(len(labels))
    if len(labels) <= _MAX_ROWS:
        return rows
    sample = np.linspace(0, len(labels) - 1, _MAX_ROWS).astype(np.int64)
    return np.unique(np.concatenate([sample, rows[-_MAX_SUPPORT:], np.unique(labels, return_index=True)[1]]))


METHOD = Auto
