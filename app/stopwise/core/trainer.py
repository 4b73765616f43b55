"""Keeps a model in step with the state."""

import numpy as np

from stopwise.core.learning import Learner, Model, Training, fit, mistake_costs
from stopwise.core.pool import Indices, Pool
from stopwise.queues.state import Label, QueueState

_REFUSED = -1


class Trainer:
    def __init__(self, pool: Pool, learner: Learner, seed: int) -> None:
        self._pool = pool
        self._learner = learner
        self._order = pool.random_order(seed)
        self._given = pool.known_labels()
        self._version: tuple[int, int] | None = None
        self._training: Training | None = None
        self._changes = 0

    def train(self, state: QueueState) -> Training:
        """The model of every current label; the same object as last time if none has changed."""
        classes = state.spec.classes
        codes = {name: code for code, name in enumerate(classes)}
        if self._version != (state.edition, state.rewrites):
            self._version = (state.edition, state.rewrites)
            self._known = {item: codes[state.current_name(name)] for item, name in self._given.items()}
            self._read = 0
        elif self._training and self._changes == state.changes:
            return self._training

        for step in state.trail[self._read :]:
            if isinstance(step, Label) and not step.withdrawn and step.item not in state.held_out:
                self._known[step.item] = _REFUSED if step.name is None else codes[step.name]
        self._read, self._changes = len(state.trail), state.changes

        known = np.fromiter(self._known, np.int64, len(self._known))
        answers = np.fromiter(self._known.values(), np.int64, len(self._known))
        named = answers != _REFUSED
        items, labels = known[named], answers[named]
        model = self._model_of(items, labels, len(classes))
        self._training = Training(
            features=self._pool.features,
            order=self._order,
            items=items,
            labels=labels,
            classes=len(classes),
            refused=known[~named],
            costs=mistake_costs(state.spec),
            learner=self._learner,
            model=model,
        )
        return self._training

    def _model_of(self, items: Indices, labels: Indices, classes: int) -> Model:
        """A new price, a refusal or a class's new name leaves the model as it is."""
        last, self._training = self._training, None
        if last and last.classes == classes and np.array_equal([last.items, last.labels], [items, labels]):
            return last.model
        return fit(self._learner, items, labels, classes)
