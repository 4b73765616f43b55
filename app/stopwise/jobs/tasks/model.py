"""The model of every label so far, as a zip."""

from typing import Any

import numpy as np

from stopwise.core.predictions import Predictor
from stopwise.errors import Conflict
from stopwise.exports.card import Card
from stopwise.exports.model import SavedModel
from stopwise.features.prepared import Encoder
from stopwise.jobs.tasks._download import publish
from stopwise.jobs.workbench import Workbench


def run(bench: Workbench, task_id: str, queue: str, expected_error: dict[str, float]) -> dict[str, Any]:
    ledger, spec, training = bench.ledger, bench.ledger.spec, bench.train()
    if not len(training.items):
        raise Conflict("no_model", "The queue has no named label yet, so it has no model. Label some items.")
    counts = np.bincount(training.labels, minlength=training.classes).tolist()
    card = Card(
        queue=queue,
        dataset=spec.dataset,
        kind=bench.manifest.kind,
        learner=spec.learner,
        class_counts=dict(zip(spec.classes, counts, strict=True)),
        human_labels=ledger.paid - len(training.refused),
        unnameable=len(training.refused),
        mistake_weights=spec.mistake_weights,
        expected_error=expected_error,
    )
    encoder = Encoder(bench.manifest.recipe, bench.site.blobs.arrays(bench.manifest.encoder))
    saved = SavedModel(card, encoder, Predictor.of(training))
    return publish(bench.site, task_id, lambda file: saved.write(file, training.features))
