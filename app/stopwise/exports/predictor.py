"""Labels from a model, for new items or for the whole pool."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from stopwise.contract.results import Source
from stopwise.core.learning import Model, Training, choose
from stopwise.core.pool import Features, Floats, Indices, Pool
from stopwise.goals.dataset.audit_state import certified
from stopwise.queues.state import QueueState
from stopwise.sampling._junk import Detector

NO_LABEL = -1
HUMAN, IMPORTED, MODEL = (get_args(Source).index(name) for name in ("human", "imported", "model"))
_CELLS_AT_ONCE = 2_000_000
_JUNK = 0.5


@dataclass(frozen=True)
class Predictor:
    """All that a prediction depends on, in the service and in a downloaded model alike."""

    model: Model
    classes: int
    costs: Floats | None
    junk: Detector | None

    @classmethod
    def of(cls, training: Training) -> "Predictor":
        junk = Detector.fit(training) if len(training.refused) else None
        return cls(training.model, training.classes, training.costs, junk)

    def predict(self, features: Features, rows: Indices) -> dict[str, NDArray[Any]]:
        """Each row's `label` and `confidence` and, if any item was refused, `unnameable`."""
        codes, confidence = np.full(len(rows), NO_LABEL), np.zeros(len(rows))
        step = _CELLS_AT_ONCE // max(self.classes, 40)
        for start in range(0, len(rows) if self.classes else 0, step):
            part = slice(start, start + step)
            codes[part], confidence[part] = choose(self.model.probabilities(features, rows[part]), self.costs)
        marks = {"unnameable": self.junk.chances(features, rows) > _JUNK} if self.junk else {}
        return {"label": codes, "confidence": confidence.round(6)} | marks

    def records(self, ids: Sequence[str], features: Features, classes: Sequence[str]) -> list[dict[str, Any]]:
        """A prediction for each new item, with class names."""
        found = self.predict(features, np.arange(len(ids)))
        found["label"] = np.array([*classes, None], object)[found["label"]]
        rows = zip(ids, *(column.tolist() for column in found.values()), strict=True)
        return [dict(zip(("id", *found), row, strict=True)) for row in rows]


class PoolLabels:
    """A label for every item: the known one, else the model's. Identical items share it."""

    def __init__(self, pool: Pool, state: QueueState, training: Training) -> None:
        self._pool = pool
        self._predictor = Predictor.of(training)
        self._label = np.full(len(pool.duplicates), NO_LABEL, np.int16)
        self._label[training.items] = training.labels
        self._source = np.full(len(pool.duplicates), MODEL, np.uint8)
        self._source[training.items] = self._source[list(state.labels)] = IMPORTED
        self._source[[item for item, known in state.labels.items() if known.annotator]] = HUMAN
        self._confidence = np.ones(len(pool.duplicates), np.float32)
        code_of = {name: code for code, name in enumerate(state.spec.classes)} | {None: NO_LABEL}
        for item in state.labels.keys() & state.held_out:
            self._label[item] = code_of[state.labels[item].name]
        # A certificate is about the frozen model's labels, not the newest model's.
        self._standing = certified(state)
        if self._standing:
            ranking = self._standing.ranking
            kept = self._source[ranking.items] == MODEL
            frozen_codes = np.array([code_of[name] for name in (*ranking.classes, None)])
            self._label[ranking.items[kept]] = frozen_codes[ranking.predictions[kept]]
            self._confidence[ranking.items[kept]] = ranking.confidence[kept]
        self._in_log = np.zeros(len(pool.duplicates), bool)
        self._in_log[list(state.labels)] = True
        codes = [state.spec.classes.index(state.current_name(name)) for name in pool.known_names]
        self._given_codes = np.array(codes, np.int64)

    def part(self, rows: slice) -> dict[str, NDArray[Any]]:
        """What `Predictor.predict` gives, and each item's `source` as an index."""
        pool, duplicates = self._pool, self._pool.duplicates[rows]
        label, source = self._label[duplicates].astype(np.int64), self._source[duplicates]
        found: dict[str, NDArray[Any]] = {
            "label": label,
            "source": source,
            "confidence": self._confidence[duplicates].astype(float).round(6),
        }
        if self._predictor.junk:
            found["unnameable"] = (source == HUMAN) & (label == NO_LABEL)

        unknown = (source == MODEL) & (self._standing is None)
        items, spread = np.unique(duplicates[unknown], return_inverse=True)
        for name, values in self._predictor.predict(pool.features, items).items():
            found[name][unknown] = values[spread]
        if self._standing and self._predictor.junk:
            by_model = source == MODEL
            found["unnameable"][by_model] = (
                self._predictor.junk.chances(pool.features, duplicates[by_model]) > _JUNK
            )

        # Where the file gave identical rows different labels, each keeps its own.
        from_file = (pool.known[rows] >= 0) & ~self._in_log[duplicates]
        label[from_file] = self._given_codes[pool.known[rows][from_file]]
        return found
