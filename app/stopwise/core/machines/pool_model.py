"""The class of each of the pool's own items, from the model and the machines' answers to that item."""

from dataclasses import dataclass, replace

import numpy as np

from stopwise.core.learning import Model, Training
from stopwise.core.machines.stack import Opinion, Stack, by_class, log_scores
from stopwise.core.machines.taught import Taught, fair
from stopwise.core.pool import Arrays, Features, Floats, Indices
from stopwise.core.space import chunks
from stopwise.queues.machines import coded
from stopwise.queues.state import QueueState
from stopwise.queues.suggestions import Suggestions

_OWN, _STUDENT = (0.7, 0.3), (0.4, 0.3)
_ANSWER, _CONFIDENCE, _RARITY = (0.9, 0.7), (0.5, 0.4), (0.3, 0.4)
"""The prior mean and deviation of each opinion's weight."""
_ODDS = 3.0
"""That an answer is right, before any label."""
_PULL = 0.1
"""For each class: the more there are, the fewer labels fall on each pair."""
_SUREST = (0.01, 0.9995)
_MOST_CELLS = 1_000_000


def with_machines(state: QueueState, training: Training) -> Training:
    """The same, with a model that holds for the pool's own rows only, and is better on them."""
    own, model = training.own, training.model
    if not own or not state.machines.heeded(state.spec):
        return training
    classes, duplicates = state.spec.classes, state.known.rows.duplicates
    voices = [
        _Voice(coded(machine.answers, classes, duplicates))
        for machine in state.machines.heeded(state.spec).values()
    ]
    sources = _Sources(own.model, model.student if isinstance(model, Taught) else None, voices)
    some = slice(None, None, len(own.places) * training.classes // _MOST_CELLS + 1)
    places = own.places[some]
    opinions, said = sources.opinions(
        training.features, training.items[places], fair(own, training.labels)[some]
    )
    counts = np.ones(len(places)) if training.weights is None else training.weights[places]
    stack = Stack.fit(opinions, said, training.labels[places], counts, min(_PULL * training.classes, 2))
    pooled = _PoolModel(sources, stack)
    return replace(training, model=pooled, metric=training.metric_for(pooled))


class _Voice:
    """One machine's answers, as opinions."""

    def __init__(self, answers: Suggestions) -> None:
        self._codes, self._classes = answers.codes, len(answers.names)
        sure = answers.confidence.astype(float).clip(*_SUREST)
        odds = np.log(sure / (1 - sure))
        usual = odds[~np.isnan(odds)].mean() if not np.isnan(odds).all() else 0
        self._sureness = np.nan_to_num(odds - usual)
        # A class that a machine names more often than others is more often named wrongly.
        counts = np.bincount(answers.codes + 1, minlength=self._classes + 1)[1:] + 1.0
        self._rarity = np.log(counts.mean() / counts)

    def opinions(self, rows: Indices) -> tuple[list[Opinion], list[Floats]]:
        named = (self._codes[rows, None] == np.arange(self._classes)).astype(float)
        sure = named * self._sureness[rows, None]
        opinions = [
            Opinion(named * np.log(_ODDS * (self._classes - 1)), *_ANSWER),
            Opinion(sure, *_CONFIDENCE),
            Opinion(named * self._rarity, *_RARITY),
        ]
        return opinions, [by_class(named), by_class(sure) / 2]


@dataclass(frozen=True)
class _Sources:
    own: Model
    student: Model | None
    voices: list[_Voice]

    def opinions(self, features: Features, rows: Indices, own: Floats) -> tuple[list[Opinion], Floats]:
        opinions, said = [Opinion(log_scores(own), *_OWN)], list[Floats]()
        if self.student:
            opinions.append(Opinion(log_scores(self.student.probabilities(features, rows)), *_STUDENT))
        for voice in self.voices:
            more, columns = voice.opinions(rows)
            opinions, said = opinions + more, said + columns
        return opinions, np.hstack(said)


@dataclass(frozen=True)
class _PoolModel:
    sources: _Sources
    stack: Stack

    def probabilities(self, features: Features, rows: Indices) -> Floats:
        found = np.empty((len(rows), self.stack.by_class.shape[1]))
        for part in chunks(len(rows), _MOST_CELLS // 10 // found.shape[1]):
            own = self.sources.own.probabilities(features, rows[part])
            found[part] = self.stack.probabilities(*self.sources.opinions(features, rows[part], own))
        return found

    def arrays(self) -> Arrays:
        raise TypeError("This model holds only for the pool, and is never stored.")
