"""The model of every label so far, as a zip."""

from typing import Any

import numpy as np

from stopwise.errors import Conflict
from stopwise.exports.card import Card
from stopwise.exports.model import SavedModel
from stopwise.exports.predictor import Predictor
from stopwise.features.dataset import Encoder
from stopwise.server.jobs.context import TrainingContext
from stopwise.server.jobs.tasks._download import publish


def run(
    context: TrainingContext, task_id: str, queue: str, expected_error: dict[str, float]
) -> dict[str, Any]:
    state, spec, training = context.state, context.state.spec, context.train()
    if not len(training.items):
        raise Conflict("no_model", "The queue has no named label yet, so it has no model. Label some items.")
    counts = np.bincount(training.labels, minlength=training.classes).tolist()
    card = Card(
        queue=queue,
        dataset=spec.dataset,
        kind=context.manifest.kind,
        learner=spec.learner,
        class_counts=dict(zip(spec.classes, counts, strict=True)),
        human_labels=state.paid - len(training.refused),
        unnameable=len(training.refused),
        mistake_weights=spec.mistake_weights,
        expected_error=expected_error,
    )
    encoder = Encoder(context.manifest.recipe, context.app.blobs.arrays(context.manifest.encoder))
    saved = SavedModel(card, encoder, Predictor.of(training))
    return publish(context.app, task_id, lambda file: saved.write(file, training.features))
