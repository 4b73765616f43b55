"""One-vs-all Gaussian-process regression on +1 and -1, with a softmax fitted to leave-one-out scores."""

from dataclasses import dataclass

import numpy as np

from stopwise.core.learning import Learner, Model, softmax
from stopwise.core.pool import Arrays, Features, Floats, Indices
from stopwise.core.space import Points, Scaling, chunks, scaling_of, squared_distances
from stopwise.learners._gp.factor import Factor
from stopwise.learners._gp.kernel import Kernel, KernelChoice, targets

EXACT_LABELS = 2_048
"""Past this many, all labels are still fitted, but by kernels centred on this many of them."""
_LEAST_SCORE = -3.0


@dataclass(frozen=True)
class Regression:
    scaling: Scaling
    centres: Points
    coefficients: Floats
    sharpness: float
    gain: float
    """What the scores are multiplied by in the softmax."""
    seen: Indices
    """Labels of each class."""

    def scores(self, features: Features, rows: Indices) -> Floats:
        scores = np.empty((len(rows), len(self.seen)))
        for part in chunks(len(rows)):
            gaps = squared_distances(self.scaling(features, rows[part]), self.centres)
            gaps *= -self.sharpness
            scores[part] = np.exp(gaps, out=gaps) @ self.coefficients
        return scores

    def probabilities(self, features: Features, rows: Indices) -> Floats:
        scores = self.scores(features, rows)
        # Far from every label all scores are 0, where a class without labels must not win.
        scores[:, self.seen == 0] = _LEAST_SCORE
        return softmax(self.gain * scores + 1e-9 * self.seen)

    def arrays(self) -> Arrays:
        own: Arrays = {"centres": self.centres, "coefficients": self.coefficients, "seen": self.seen}
        return {**own, **vars(self.scaling), "settings": np.array([self.sharpness, self.gain])}


class GaussianProcess(Learner):
    def __init__(self, features: Features, seed: int) -> None:
        super().__init__(features, seed)
        self._choice = KernelChoice(features)
        self._factor = Factor(self._choice, Kernel())

    def fit(self, items: Indices, labels: Indices, classes: int) -> Regression:
        kernel = self._choice(items, labels)
        if len(items) <= EXACT_LABELS:
            if kernel != self._factor.kernel:
                self._factor = Factor(self._choice, kernel)
            self._factor.follow(items)
            centres, checked = self._factor.points, labels
            coefficients, left_out = self._factor.solve(targets(labels, classes))
        else:
            some = np.linspace(0, len(items) - 1, EXACT_LABELS).round().astype(np.int64)
            centres, checked = self._choice.points(items[some]), labels[some]
            coefficients, left_out = self._fit_sparse(kernel, items, labels, classes, some)
        seen = np.bincount(labels, minlength=classes)
        # Left out, a class's only label is always missed, which says nothing of the model that has it.
        fair = seen[checked] > 1
        gain = _fit_gain(np.where(seen > 0, left_out[fair], _LEAST_SCORE), checked[fair])
        scaling = scaling_of(self.features)
        return Regression(scaling, centres.astype(np.float32), coefficients, kernel.sharpness, gain, seen)

    def _fit_sparse(
        self, kernel: Kernel, items: Indices, labels: Indices, classes: int, some: Indices
    ) -> tuple[Floats, Floats]:
        """Subset of regressors: the coefficients of `some`, and their leave-one-out scores."""
        centres = self._choice.points(items[some])
        among = kernel(centres, centres)
        normal, moments = kernel.noise * among + 1e-6 * np.eye(len(some)), np.zeros((len(some), classes))
        for part in chunks(len(items)):
            similarity = kernel(self._choice.points(items[part]), centres)
            normal += similarity.T @ similarity
            moments += similarity.T @ targets(labels[part], classes)
        coefficients, spread = np.split(
            np.linalg.solve(normal, np.hstack([moments, among])), [classes], axis=1
        )
        leverage, wanted = np.einsum("ij,ij->j", among, spread), targets(labels[some], classes)
        return coefficients.copy(), wanted - (wanted - among @ coefficients) / (1 - leverage)[:, None]

    @staticmethod
    def restore(arrays: Arrays) -> Model:
        sharpness, gain = arrays["settings"].tolist()
        scaling = Scaling(arrays["centre"], arrays["factor"])
        return Regression(scaling, arrays["centres"], arrays["coefficients"], sharpness, gain, arrays["seen"])


def _fit_gain(scores: Floats, labels: Indices) -> float:
    """The most probable gain under a Gamma(3, 1) prior, by Newton's method."""
    gain, actual = 2.0, scores[np.arange(len(labels)), labels].sum()
    for _ in range(20):
        weighted = softmax(gain * scores) * scores
        means = weighted.sum(axis=1)
        bend = np.vdot(weighted, scores) - means @ means + 2 / gain**2
        step = (actual - means.sum() + 2 / gain - 1) / bend
        gain = max(gain + step, gain / 4)
        if abs(step) < 0.05 * gain:
            break
    return float(gain)


METHOD = GaussianProcess
