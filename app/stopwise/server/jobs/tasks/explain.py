"""The detections behind the prediction for one image."""

from base64 import b64encode
from typing import Any

import numpy as np

from stopwise.errors import InvalidInput
from stopwise.features.vision.explain import explain
from stopwise.server.jobs.context import TrainingContext
from stopwise.server.store.tasks import Explain


def run(context: TrainingContext, task_id: str, task: Explain) -> dict[str, Any]:
    item = task.item
    if context.manifest.kind != "image":
        raise InvalidInput("not_explainable", "Only images uploaded with features=classic have explanations.")
    training, pictures = context.train(), context.manifest.open_items(context.app.blobs).pictures
    # Where machines have taught a second model, it is that of people's labels which is explained.
    model = training.own.model if training.own else training.model
    png, weights = explain(pictures[item], training.features, item, model)
    label = context.state.spec.classes[model.probabilities(training.features, np.array([item])).argmax()]
    return {"label": label, "png": b64encode(png).decode(), "weights": weights}
