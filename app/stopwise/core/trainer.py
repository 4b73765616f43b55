"""Keeps a model in step with a queue's labels."""

import numpy as np

from stopwise.core.learning import NO_LABEL, Learner, Training, fit, fit_metric
from stopwise.core.machines.taught import Teacher
from stopwise.core.metrics import metric_of
from stopwise.core.pool import Pool
from stopwise.queues import versions
from stopwise.queues.answers import Label
from stopwise.queues.events import Imported
from stopwise.queues.state import QueueState


class Trainer:
    def __init__(self, pool: Pool, learner: Learner, seed: int) -> None:
        self._pool = pool
        self._learner = learner
        self._order = pool.random_order(seed)
        self._teacher = Teacher(learner, self._order)
        self._training: Training | None = None
        self._seen = 0

    def train(self, state: QueueState) -> Training:
        """The model of every current label; the same object as last time if none has changed."""
        if not self._training or state.versions.outdated(
            self._seen, (*versions.REPLAY, versions.Input.WEIGHTS)
        ):
            self._restart(state)
        elif not state.versions.outdated(self._seen, versions.MODEL):
            return self._training
        self._read_on(state)

        asked = np.fromiter(self._codes, np.int64, len(self._codes))
        answers = np.fromiter(self._codes.values(), np.int64, len(self._codes))
        items, labels = asked[answers != NO_LABEL], answers[answers != NO_LABEL]
        weights = np.array([self._weights.get(item, 1) for item in items.tolist()]) if self._weights else None
        classes = len(state.spec.classes)

        # A new price, a refusal or a class's new name leaves the model as it is.
        last, self._training = self._training, None
        teaching = self._teacher.teaching(state, items, labels)
        is_same = (
            last is not None
            and last.classes == classes
            and last.teaching == teaching
            and np.array_equal([last.items, last.labels], [items, labels])
            and np.array_equal(np.asarray(last.weights), np.asarray(weights))
        )
        model, own = (last.model, last.own) if last and is_same else (None, None)
        del last  # So that the old model's memory is free while the new one is fitted.
        if teaching and not model:
            model, own = teaching.fit(items, labels, classes, weights)
        model = model or fit(self._learner, items, labels, classes, weights)
        self._training = Training(
            features=self._pool.features,
            order=self._order,
            items=items,
            labels=labels,
            classes=classes,
            refused=asked[answers == NO_LABEL],
            metric=fit_metric(metric_of(state.spec), model, self._pool.features, self._order),
            learner=self._learner,
            model=model,
            weights=weights,
            teaching=teaching,
            own=own,
        )
        return self._training

    def _restart(self, state: QueueState) -> None:
        pool = self._pool
        self._known = state.known.coded(state.spec.classes) if state.known else pool.known[:0]
        from_file = np.unique(pool.duplicates[pool.known >= 0])
        self._codes = dict(zip(from_file.tolist(), self._known[from_file].tolist(), strict=True))
        self._weights: dict[int, float] = {}
        self._read = 0

    def _read_on(self, state: QueueState) -> None:
        code_of = {name: code for code, name in enumerate(state.spec.classes)} | {None: NO_LABEL}
        held_out, earlier = state.held_out, state.audit.trained if state.audit else {}
        for step in state.trail[self._read :]:
            if isinstance(step, Imported):
                self._codes |= zip(step.labels, self._known[list(step.labels)].tolist(), strict=True)
            elif isinstance(step, Label) and not step.withdrawn:
                if step.item in held_out and step.item not in earlier:
                    continue
                self._codes[step.item] = code_of[earlier.get(step.item, step.name)]
                if step.weight != 1:
                    self._weights[step.item] = step.weight
        self._read, self._seen = len(state.trail), state.head
