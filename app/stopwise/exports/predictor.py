"""Labels from a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stopwise.core.learning import Model, Training, predict
from stopwise.core.metrics import Metric
from stopwise.core.pool import Features, Floats, Indices
from stopwise.core.space import chunks
from stopwise.sampling._junk import Detector

_JUNK = 0.5
_ROWS_AT_ONCE = 16_384


@dataclass(frozen=True)
class Predictor:
    """All that a prediction depends on, in the service and in a downloaded model alike."""

    model: Model
    metric: Metric
    junk: Detector | None

    @classmethod
    def of(cls, training: Training) -> "Predictor":
        junk = Detector.fit(training) if len(training.refused) else None
        return cls(training.model, training.metric, junk)

    def predict(self, features: Features, rows: Indices) -> dict[str, NDArray[Any]]:
        """Each row's `label` and `confidence` and, if any item was refused, `unnameable`."""
        codes, confidence = predict(self.model, self.metric, features, rows)
        marks = {"unnameable": self.is_junk(features, rows)} if self.junk else {}
        return {"label": codes, "confidence": confidence.round(6)} | marks

    def probabilities(self, features: Features, rows: Indices) -> Floats:
        """A column for each class."""
        found = np.zeros((len(rows), len(self.metric.costs)))
        for part in chunks(len(rows) if found.size else 0, _ROWS_AT_ONCE):
            found[part] = self.model.probabilities(features, rows[part])
        return found

    def is_junk(self, features: Features, rows: Indices) -> NDArray[np.bool_]:
        return self.junk.chances(features, rows) > _JUNK if self.junk else np.zeros(len(rows), np.bool_)

    def records(
        self, ids: Sequence[str], features: Features, classes: Sequence[str], *, probabilities: bool = False
    ) -> list[dict[str, Any]]:
        """A prediction for each new item, with class names."""
        found = self.predict(features, np.arange(len(ids)))
        found["label"] = np.array([*classes, None], object)[found["label"]]
        if probabilities:
            table = self.probabilities(features, np.arange(len(ids))).round(6).tolist()
            found["probabilities"] = np.array([dict(zip(classes, row, strict=True)) for row in table], object)
        rows = zip(ids, *(column.tolist() for column in found.values()), strict=True)
        return [dict(zip(("id", *found), row, strict=True)) for row in rows]
