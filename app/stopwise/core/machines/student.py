"""A model of what the trusted machines would say, trained on their answers alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

import numpy as np

from stopwise.core.learning import MOST_REVIEWED, Learner, Reviewed, review
from stopwise.core.machines.trust import Trust
from stopwise.core.pool import Arrays, Features, Floats, Indices
from stopwise.queues.suggestions import Suggestions

_LEAST_WEIGHT = 0.02
_MOST_CELLS = 10_000_000
_PROBE = 1_500
_USUAL_ERROR = 0.22


@dataclass(frozen=True)
class Lesson:
    """What the machines' answers add up to."""

    items: Indices
    labels: Indices
    weights: Floats
    classes: int

    @classmethod
    def of(
        cls, answers: Mapping[str, Suggestions], skills: Mapping[str, float], order: Indices, most: int
    ) -> "Lesson":
        """A vote, in which an answer counts by its machine's skill and its confidence."""
        classes = len(next(iter(answers.values())).names)
        is_answered = np.any([each.codes >= 0 for each in answers.values()], axis=0)
        items = order[is_answered[order]][: min(most, _MOST_CELLS // classes)]
        odds = np.ones((len(items), classes))
        for name, each in answers.items():
            rows = np.flatnonzero(each.codes[items] >= 0)
            sure = np.nan_to_num(each.confidence[items[rows]], nan=1.0) + 0.01
            skill = np.minimum(skills[name] * sure * len(sure) / sure.sum(), 0.98)
            odds[rows, each.codes[items[rows]]] *= 1 + classes * skill / (1 - skill)
        lead = odds.max(axis=1) / odds.sum(axis=1) - 1 / classes + 1e-9
        weights = (lead / lead.max(initial=1e-9)).round(1).clip(_LEAST_WEIGHT)
        return cls(items, odds.argmax(axis=1), weights, classes)

    @cached_property
    def key(self) -> bytes:
        parts = (self.items, self.labels, self.weights, np.array(self.classes))
        return blake2b(b"".join(part.tobytes() for part in parts)).digest()

    def learn(self, learner: Learner, part: slice = slice(None)) -> Reviewed:
        """Twice, the second time with less weight on answers that the others contradict."""
        items, labels, weights = self.items[part], self.labels[part], self.weights[part]
        first = review(learner, items, labels, self.classes, weights).probabilities
        support = first[np.arange(len(items)), labels] / first.max(axis=1)
        return review(learner, items, labels, self.classes, weights * support.clip(_LEAST_WEIGHT))


class Student:
    """Of an item of the pool it says what it would without that item's answer, as it must of new items."""

    def __init__(self, lesson: Lesson, learner: Learner, order: Indices) -> None:
        self.lesson = lesson
        self._learner = learner
        self._probe = order[:_PROBE]
        learned = lesson.learn(learner)
        self._model = learned.model
        # The pool is read after every label, and the student changes far less often.
        others = np.setdiff1d(order[: min(MOST_REVIEWED, _MOST_CELLS // lesson.classes)], lesson.items)
        self._known = np.vstack([learned.probabilities, self._model.probabilities(learner.features, others)])
        self._places = np.full(len(learner.features), -1)
        self._places[np.append(lesson.items, others)] = np.arange(len(self._known))

    def probabilities(self, features: Features, rows: Indices) -> Floats:
        if features is not self._learner.features:
            return self._model.probabilities(features, rows)
        places = self._places[rows]
        found: Floats = self._known[places]
        if (places < 0).any():
            found[places < 0] = self._model.probabilities(features, rows[places < 0])
        return found

    def arrays(self) -> Arrays:
        return self._model.arrays()

    @cached_property
    def hidden(self) -> float:
        """From 0 to 1, how much of a machine's usual error it cannot see as noise, and so will repeat."""
        foretold = self._known[: len(self.lesson.items)].argmax(axis=1)
        return max(1 - float(np.mean(foretold != self.lesson.labels)) / _USUAL_ERROR, 0)

    @cached_property
    def pattern(self) -> float:
        """The chance that it foretells the answers better than a guess. Random ones have nothing to learn."""
        places, names = np.arange(len(self.lesson.items)), [""] * self.lesson.classes
        foretold = Suggestions("", names, self._known[places].argmax(axis=1), np.empty(0, np.float32))
        return Trust.of(foretold, places, self.lesson.labels).chance

    @cached_property
    def change(self) -> float:
        """The share of items on which it differs from a student of half the answers."""
        features, half = self._learner.features, self.lesson.learn(self._learner, slice(None, None, 2))
        then = half.model.probabilities(features, self._probe).argmax(axis=1)
        _, in_probe, in_half = np.intersect1d(self._probe, self.lesson.items[::2], return_indices=True)
        then[in_probe] = half.probabilities[in_half].argmax(axis=1)
        return float(np.mean(then != self.probabilities(features, self._probe).argmax(axis=1)))
