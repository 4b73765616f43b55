"""Ranks a pool by how likely each item is to be of one class."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from stopwise.core.learning import Training
from stopwise.core.pool import Floats, Indices
from stopwise.core.row_labels import IMPORTED, RowLabels
from stopwise.goals.find.hints import Hints, likeness_of, votes_of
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
    is_evidence: NDArray[np.bool_]
    """Known labels without a find among them were picked for being none, and say nothing of the rest."""

    @classmethod
    def of(cls, state: QueueState, wanted: str) -> "Labels":
        """People's and known ones, for each distinct item. An unnameable item is no find."""
        rows = RowLabels.of(state)
        given = np.append(np.flatnonzero(rows.sources == IMPORTED), np.fromiter(state.labels, np.int64))
        items = state.known.rows.duplicates[given]
        items = items[np.sort(np.unique(items, return_index=True)[1])]
        finds = given[rows.codes[given] == state.spec.classes.index(wanted)]
        is_find, is_known = (
            np.isin(items, state.known.rows.duplicates[finds]),
            rows.sources[items] == IMPORTED,
        )
        return cls(items, is_find, ~is_known | is_find[is_known].any())

    def __getitem__(self, places: slice) -> "Labels":
        return Labels(self.items[places], self.is_find[places], self.is_evidence[places])

    @property
    def found(self) -> int:
        return int(np.count_nonzero(self.is_find))


class Ranker:
    """Made once for a pool. It adds up the default learner and, for texts, a model of their words."""

    def __init__(self, training: Training) -> None:
        self._features, self._order = training.features, training.order
        learner = training.learner
        self._learner = learner if isinstance(learner, Auto) else Auto(learner.features, learner.seed)
        self.reads_words = "words" in self._features.extras
        self._likeness: tuple[str | None, Floats | None] | None = None
        self._shortlist: tuple[bytes, Indices] = (b"", self._order)

    def hints(self, state: QueueState, wanted: str) -> Hints:
        description = (state.spec.class_descriptions or {}).get(wanted)
        if not self._likeness or self._likeness[0] != description:
            self._likeness = description, likeness_of(self._features, self._words, description)
        return Hints(self._likeness[1], votes_of(state, wanted))

    def scores(self, labels: Labels, unread: Indices, hints: Hints, fitted: Training | None = None) -> Floats:
        """Of the labelled items, each from a fit without its label, and then of the unread ones.

        There must be a find. A `fitted` model is used if it has the same labels.
        """
        stand_ins = self._order[: _LEAST_OTHERS + len(labels.items)]
        lacking = max(_LEAST_OTHERS - len(labels.items) + labels.found, 0)
        stand_ins = stand_ins[~np.isin(stand_ins, labels.items)][:lacking]
        items = np.append(labels.items, stand_ins)
        is_find = np.pad(labels.is_find, (0, len(stand_ins)))

        members = [(_BLEND_BESIDE_WORDS, self._blend(items, is_find, unread, fitted))]
        if self._words:
            members.append((1.0, self._words.scores(items, is_find, unread)))
        if hints.likeness is not None:
            members.append((labels.found**-_FADE, hints.likeness[np.append(items, unread)]))
        scores = np.sum([weight * each / (np.nanstd(each) or 1) for weight, each in members], axis=0)

        of_labels, of_stand_ins, of_unread = np.split(scores, [len(labels.items), len(items)])
        _, places, among = np.intersect1d(unread, stand_ins, return_indices=True)
        of_unread[places] = np.fmax(of_unread[places], of_stand_ins[among])
        return hints.with_votes(
            np.append(labels.items, unread), np.append(of_labels, of_unread), labels.is_find
        )

    def shortlist(self, labels: Labels, unread: Indices, hints: Hints) -> NDArray[np.bool_]:
        """The unread items that each ranking scores. A large pool is scored whole only when the finds double.

        So it is when the labels double. Those points are fixed, so every worker makes the same list.
        """
        if len(unread) <= 2 * _MOST_SCORED:
            return np.ones(len(unread), np.bool_)
        doubled = np.flatnonzero(labels.is_find)[2 ** (labels.found.bit_length() - 1) - 1] + 1
        earlier = labels[: max(doubled, 2 ** (len(labels.items).bit_length() - 1))]
        parts = (earlier.items, earlier.is_find, hints.likeness, *hints.votes)
        key = blake2b(b"".join(part.tobytes() for part in parts if part is not None)).digest()
        if key != self._shortlist[0]:
            rest = self._order[~np.isin(self._order, earlier.items)]
            self._shortlist = key, rest[np.argsort(-self.scores(earlier, rest, hints)[len(earlier.items) :])]
        best = self._shortlist[1][: _MOST_SCORED + len(labels.items) - len(earlier.items)]
        return np.isin(unread, best)

    @cached_property
    def _words(self) -> Words | None:
        return Words(self._features) if self.reads_words else None

    def _blend(
        self, items: Indices, is_find: NDArray[np.bool_], unread: Indices, fitted: Training | None
    ) -> Floats:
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
        return sign * np.append(left_out, _log_odds(model.probabilities(self._features, unread)))


def _is_the_same(fitted: Training, items: Indices, is_find: NDArray[np.bool_]) -> bool:
    is_plain = fitted.classes == 2 and fitted.weights is None and np.array_equal(fitted.items, items)
    return is_plain and np.array_equal(fitted.labels == fitted.labels[is_find][0], is_find)


def _log_odds(probabilities: Floats) -> Floats:
    odds: Floats = np.diff(np.log(probabilities + 1e-300), axis=1)[:, 0]
    return odds
