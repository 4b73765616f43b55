"""A label for every row: a person's, a known one, or else the model's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stopwise.contract.queues import Source
from stopwise.core.goal import Unread
from stopwise.core.learning import NO_LABEL
from stopwise.core.pool import Floats, Indices, Pool
from stopwise.core.row_labels import HUMAN, MODEL, SOURCES, RowLabels
from stopwise.exports.authors import Authors
from stopwise.exports.predictor import Predictor
from stopwise.queues.state import QueueState


class PoolLabels:
    def __init__(
        self,
        pool: Pool,
        state: QueueState,
        predictor: Predictor | None,
        final: tuple[Indices, Floats] | None,
        unread: Unread | None = None,
    ) -> None:
        """A goal's `final` predictions take the place of the predictor's, which then only marks junk."""
        self._pool, self._predictor, self._final = pool, predictor, final
        self._unread = unread
        self._labels = RowLabels.of(state)
        self.authors = Authors(state)
        self._has_junk = bool(state.answers.counts[None])

    def __len__(self) -> int:
        return len(self._labels.codes)

    def count(self, source: Source | None) -> int:
        return int(np.count_nonzero(self._labels.sources == SOURCES.index(source))) if source else len(self)

    def part(self, rows: slice) -> dict[str, NDArray[Any]]:
        """What `Predictor.predict` gives, and each row's `source` as an index."""
        label, source = self._labels.codes[rows].copy(), self._labels.sources[rows]
        found: dict[str, NDArray[Any]] = {
            "label": label,
            "source": source,
            "confidence": self.authors.confidence(rows),
        }
        if self._has_junk:
            found["unnameable"] = (source == HUMAN) & (label == NO_LABEL)

        by_model, features = source == MODEL, self._pool.features
        items, spread = np.unique(self._pool.duplicates[rows][by_model], return_inverse=True)
        if self._unread:
            found["rank"] = np.where(by_model, self._unread.ranks[rows], 0)
            found["chance"] = np.where(by_model, self._unread.chances[rows].round(6), np.nan)
        if self._final:
            label[by_model], confidence = (column[rows][by_model] for column in self._final)
            found["confidence"][by_model] = confidence.round(6)
            if self._has_junk and self._predictor:
                found["unnameable"][by_model] = self._predictor.is_junk(features, items)[spread]
        elif self._predictor:
            for name, values in self._predictor.predict(features, items).items():
                found[name][by_model] = values[spread]
        return found

    def probabilities(self, rows: slice, label: Indices, confidence: Floats) -> Floats:
        """A row's label has its confidence, and the other classes share the rest as the model has it."""
        assert self._predictor
        found = np.zeros((len(label), len(self._predictor.metric.costs)))
        named = np.flatnonzero(label != NO_LABEL)
        unsure = named[confidence[named] < 1]
        items, spread = np.unique(self._pool.duplicates[rows][unsure], return_inverse=True)
        # Where the model rules all the others out, they share alike.
        found[unsure] = self._predictor.probabilities(self._pool.features, items)[spread] + 1e-300
        found[named, label[named]] = 0
        found *= ((1 - confidence) / found.sum(axis=1).clip(1e-300))[:, None]
        found[named, label[named]] = confidence[named]
        found[label == NO_LABEL] = np.nan
        return found.round(6)
