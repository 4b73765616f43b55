"""A queue's present model, as users download it."""

from collections.abc import Callable
from typing import IO

import numpy as np

from stopwise.core import class_figures
from stopwise.exports.card import Card
from stopwise.exports.model import SavedModel
from stopwise.exports.predictor import Predictor
from stopwise.goals.audits import CONFIDENCE, findings
from stopwise.goals.confusion import confusion_of
from stopwise.server.jobs.context import TrainingContext
from stopwise.server.store import log, queues


def model_writer(context: TrainingContext) -> Callable[[IO[bytes]], None]:
    state, spec, training = context.state, context.state.spec, context.train()
    with context.app.database.read() as connection:
        found = queues.find(connection, id=context.id)
    if not found:
        raise log.QueueGone
    counts = np.bincount(training.labels, minlength=training.classes).tolist()
    # A search's figures are about its finds, and its labels say little of a model's error.
    outlook = None if spec.goal.kind == "find" else context.engine.assess(state).outlook
    per_class = class_figures.of_model(spec, confusion_of(state, training), outlook) if outlook else []
    card = Card(
        queue=found[0].name,
        dataset=spec.dataset,
        kind=context.manifest.kind,
        learner=spec.learner,
        class_counts=dict(zip(spec.classes, counts, strict=True)),
        human_labels=int(np.isin(training.items, list(state.labels.keys() - state.held_out)).sum()),
        unnameable=len(training.refused),
        mistake_weights=spec.mistake_weights,
        metric=spec.metric,
        expected_error={"mean": outlook.now.mean, "low": outlook.now.low, "high": outlook.now.high}
        if outlook
        else None,
        per_class=[figures.model_dump() for figures in per_class],
        audit=findings(state.audit, CONFIDENCE).model_dump(mode="json") if state.audit else None,
    )
    saved = SavedModel(card, context.encoder, Predictor.of(training))
    return lambda file: saved.write(file, training.features)


def keep_model(context: TrainingContext) -> str | None:
    """Store it for as long as the queue lives, since later labels, items or releases would give another."""
    if not context.state.spec.classes:
        return None
    context.app.blobs.keep(context.id)
    return context.app.blobs.put(context.id, model_writer(context))
