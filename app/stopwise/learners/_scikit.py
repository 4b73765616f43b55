"""Any scikit-learn classifier as a learner."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import clone

from stopwise.core.learning import ClassShares, Learner, Model
from stopwise.core.pool import Arrays, Features, Floats, Indices
from stopwise.errors import InvalidInput

_TRIAL_ROWS = 1_000


@dataclass(frozen=True)
class Fitted:
    classifier: Any
    matrix: NDArray[np.float32]
    labels: Indices
    classes: int
    seed: int

    @classmethod
    def of(
        cls, estimator: Any, matrix: NDArray[np.float32], labels: Indices, classes: int, seed: int
    ) -> "Fitted":
        settings = estimator.get_params()
        seeds = {name: seed for name in settings if name.endswith("random_state") and settings[name] is None}
        # Some classifiers need the classes numbered without gaps.
        codes = np.unique(labels, return_inverse=True)[1]
        fitted = cls(clone(estimator).set_params(**seeds).fit(matrix, codes), matrix, labels, classes, seed)
        fitted.probabilities(Features(matrix), np.arange(1))  # Nearest neighbours object only when asked.
        return fitted

    def probabilities(self, features: Features, rows: Indices) -> Floats:
        chances, seen = np.zeros((len(rows), self.classes)), np.unique(self.labels)
        if len(rows):
            # Degenerate fits, such as naive Bayes on identical rows, give NaN.
            chances[:, seen] = np.nan_to_num(
                self._chances(features.matrix[rows], len(seen)), nan=1 / len(seen)
            )
        return chances

    def _chances(self, matrix: NDArray[np.float32], seen: int) -> Any:
        if hasattr(self.classifier, "predict_proba"):
            return self.classifier.predict_proba(matrix)
        if hasattr(self.classifier, "decision_function"):
            scores = self.classifier.decision_function(matrix)
            return softmax(np.column_stack([np.zeros(len(scores)), scores]) if seen == 2 else scores, axis=1)
        return np.eye(seen)[self.classifier.predict(matrix)]

    def arrays(self) -> Arrays:
        # A fitted estimator can be stored only as a pickle, so its training data stands for it.
        return {"matrix": self.matrix, "labels": self.labels, "settings": np.array([self.classes, self.seed])}


class ScikitLearner(Learner):
    """Subclass it and set `estimator` to an unfitted classifier or pipeline."""

    estimator: Any

    def __init__(self, features: Features, seed: int, estimator: Any = None) -> None:
        super().__init__(features, seed)
        if estimator is not None:
            self.estimator = estimator

    def fit(self, items: Indices, labels: Indices, classes: int) -> Model:
        try:
            return Fitted.of(self.estimator, self.features.matrix[items], labels, classes, self.seed)
        except ValueError as error:
            if not self._works_with_more_labels:
                cause = " ".join(str(error).split())
                raise InvalidInput(
                    "learner_failed", f"{type(self.estimator).__name__} failed: {cause}"
                ) from error
            return ClassShares((np.bincount(labels, minlength=classes) + 1) / (len(labels) + classes))

    @classmethod
    def restore(cls, arrays: Arrays) -> Model:
        return Fitted.of(cls.estimator, arrays["matrix"], arrays["labels"], *arrays["settings"].tolist())

    @cached_property
    def _works_with_more_labels(self) -> bool:
        """Tells a classifier that needs several items of each class from one that is set up wrongly."""
        matrix = self.features.matrix[:_TRIAL_ROWS]
        try:
            Fitted.of(self.estimator, matrix, np.arange(len(matrix)) % 2, 2, self.seed)
        except ValueError:
            return False
        return True
