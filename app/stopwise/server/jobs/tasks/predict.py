"""Predictions for a file of new items."""

from typing import Any

import msgspec

from stopwise.errors import TooLarge
from stopwise.exports.predictor import Predictor
from stopwise.features.dataset import Context
from stopwise.features.reading import encode
from stopwise.server.jobs.context import TrainingContext
from stopwise.server.jobs.tasks._download import publish
from stopwise.server.store.tasks import Predict

_MOST_PROBABILITIES = 10_000_000


def run(context: TrainingContext, task_id: str, task: Predict) -> dict[str, Any]:
    app = context.app
    encoder = context.encoder.reading(task.options)
    ids, features = encode(app.blobs.path(task.upload), task.filename, encoder, Context(cache=app.cache))
    training, classes = context.train(), context.state.spec.classes
    if task.probabilities and len(ids) * len(classes) > _MOST_PROBABILITIES:
        raise TooLarge(
            "too_many_probabilities",
            f"One reply holds the probabilities of {_MOST_PROBABILITIES // len(classes):,} items. "
            "Split the file, or download the model and use predict_proba.",
        )
    predictions = Predictor.of(training).records(ids, features, classes, probabilities=task.probabilities)
    reply = msgspec.json.encode({"predictions": predictions, "trained_on": len(training.items)})
    return publish(app, task_id, lambda file: file.write(reply))
