"""Ranks a pool by how likely each item is to be of one class."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from stopwise.core.learning import Training
from stopwise.core.pool import Features, Floats, Indices
from stopwise.core.row_labels import IMPORTED, RowLabels
from stopwise.core.space import chunks
from stopwise.goals.find.words import Words
from stopwise.learners.auto import Auto, Blend
from stopwise.queues.state import QueueState

_LEAST_OTHERS = 30
"""Until there are so many, unread items stand in for the other classes. Few of them can be finds."""
_BLEND_BESIDE_WORDS = 0.3
_FADE = 0.75
"""What is known before any label counts less as this power of the finds."""
_MOST_SCORED = 20_000


@dataclass(frozen=True)
class Labels:
    items: Indices
    is_find: NDArray[np.bool_]

    @classmethod
    def of(cls, state: QueueState, wanted: str) -> "Labels":
        """People's and known ones, for each distinct item. An unnameable item is no find."""
        rows = RowLabels.of(state)
        given = np.append(np.flatnonzero(rows.sources == IMPORTED), np.fromiter(state.labels, np.int64))
        items = state.known.rows.duplicates[given]
        items = items[np.sort(np.unique(items, return_index=True)[1])]
        finds = given[rows.codes[given] == state.spec.classes.index(wanted)]
        return cls(items, np.isin(items, state.known.rows.duplicates[finds]))

    def __getitem__(self, places: slice) -> "Labels":
        return Labels(self.items[places], self.is_find[places])

    @property
    def found(self) -> int:
        return int(np.count_nonzero(self.is_find))


@dataclass(frozen=True)
class Scores:
    """On one scale. A labelled item's comes from a fit without its label."""

    unread: Floats
    labelled: Floats


class Ranker:
    """Made once for a pool. It adds up the default learner and, for texts, a model of their words."""

    def __init__(self, training: Training) -> None:
        self._features, self._order = training.features, training.order
        learner = training.learner
        self._learner = learner if isinstance(learner, Auto) else Auto(learner.features, learner.seed)
        self.reads_words = "words" in self._features.extras
        self._described: tuple[str, Features] | None = None
        self._shortlist: tuple[bytes, Indices] = (b"", self._order)

    def hunch(self, rows: Indices, description: str | None) -> Floats | None:
        """Scores that need no label: likeness to the description, or else how typical a text is.

        A pool that was gathered by a search is centred on what was sought.
        """
        if not description or not self._features.of_texts:
            return self._words.typicality[rows] if self._words else None
        if not self._described or self._described[0] != description:
            self._described = description, self._features.of_texts([description])
        text = self._described[1]
        dense = self._features.matrix[:, -text.matrix.shape[1] :]
        likeness = np.concatenate([dense[rows[part]] @ text.matrix[0] for part in chunks(len(rows), 65_536)])
        return likeness + self._words.likeness(text, rows) if self._words else likeness

    def scores(
        self, labels: Labels, unread: Indices, description: str | None, fitted: Training | None = None
    ) -> Scores:
        """There must be a find, and something unread. A `fitted` model is used if it has the same labels."""
        stand_ins = self._order[: _LEAST_OTHERS + len(labels.items)]
        lacking = max(_LEAST_OTHERS - len(labels.items) + labels.found, 0)
        stand_ins = stand_ins[~np.isin(stand_ins, labels.items)][:lacking]
        items = np.append(labels.items, stand_ins)
        is_find = np.append(labels.is_find, np.zeros(len(stand_ins), np.bool_))

        members = [(1.0, *self._blend(items, is_find, unread, fitted))]
        if self._words:
            members.append((1 / _BLEND_BESIDE_WORDS, *self._words.scores(items, is_find, unread)))
        if (hunch := self.hunch(np.append(unread, items), description)) is not None:
            weight = labels.found**-_FADE / _BLEND_BESIDE_WORDS
            members.append((weight, hunch[: len(unread)], hunch[len(unread) :]))
        of_unread, of_items = np.zeros(len(unread)), np.zeros(len(items))
        for weight, own, left_out in members:
            factor = weight / (np.nanstd(np.append(own, left_out)) or 1)
            of_unread += factor * own
            of_items += factor * left_out
        _, places, among = np.intersect1d(unread, stand_ins, return_indices=True)
        own = of_items[len(labels.items) + among]
        of_unread[places] = np.where(np.isnan(own), of_unread[places], own)
        return Scores(of_unread, of_items[: len(labels.items)])

    def shortlist(self, labels: Labels, unread: Indices, description: str | None) -> NDArray[np.bool_]:
        """The unread items that each ranking scores. A large pool is scored whole only when the finds double.

        So it is when the labels double. Those points are fixed, so every worker makes the same list.
        """
        if len(unread) <= 2 * _MOST_SCORED:
            return np.ones(len(unread), np.bool_)
        doubled = np.flatnonzero(labels.is_find)[2 ** (labels.found.bit_length() - 1) - 1] + 1
        earlier = labels[: max(doubled, 2 ** (len(labels.items).bit_length() - 1))]
        key = earlier.items.tobytes() + earlier.is_find.tobytes() + (description or "").encode()
        if key != self._shortlist[0]:
            rest = self._order[~np.isin(self._order, earlier.items)]
            self._shortlist = key, rest[np.argsort(-self.scores(earlier, rest, description).unread)]
        best = self._shortlist[1][: _MOST_SCORED + len(labels.items) - len(earlier.items)]
        return np.isin(unread, best)

    @cached_property
    def _words(self) -> Words | None:
        return Words(self._features) if self.reads_words else None

    def _blend(
        self, items: Indices, is_find: NDArray[np.bool_], unread: Indices, fitted: Training | None
    ) -> tuple[Floats, Floats]:
        """Of very many labels, the learner leaves out only a sample. The others' scores are NaN."""
        codes = is_find.astype(np.int64)
        if fitted and isinstance(fitted.model, Blend) and _is_the_same(fitted, items, is_find):
            model, codes = fitted.model, fitted.labels
        else:
            model = self._learner.fit(items, codes, 2)
        sign = 1 if codes[is_find][0] else -1
        assert model.review
        left_out = np.full(len(items), np.nan)
        left_out[model.review.rows] = _log_odds(model.review.probabilities)
        return sign * _log_odds(model.probabilities(self._features, unread)), sign * left_out


def _is_the_same(fitted: Training, items: Indices, is_find: NDArray[np.bool_]) -> bool:
    is_plain = fitted.classes == 2 and fitted.weights is None and np.array_equal(fitted.items, items)
    return is_plain and np.array_equal(fitted.labels == fitted.labels[is_find][0], is_find)


def _log_odds(probabilities: Floats) -> Floats:
    odds: Floats = np.diff(np.log(probabilities + 1e-300), axis=1)[:, 0]
    return odds
