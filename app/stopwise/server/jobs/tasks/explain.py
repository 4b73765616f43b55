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
    png, weights = explain(pictures[item], training.features, item, training.model)
    label = context.state.spec.classes[training.probabilities(np.array([item])).argmax()]
    return {"label": label, "png": b64encode(png).decode(), "weights": weights}
