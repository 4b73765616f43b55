"""The detections behind the prediction for one image."""

from base64 import b64encode
from typing import Any

import numpy as np

from stopwise.errors import InvalidInput
from stopwise.features.vision.explain import explain
from stopwise.jobs.workbench import Workbench


def run(bench: Workbench, task_id: str, item: int) -> dict[str, Any]:
    if bench.manifest.kind != "image":
        raise InvalidInput("not_explainable", "Only images uploaded with features=classic have explanations.")
    training, pictures = bench.train(), bench.manifest.open_items(bench.site.blobs).pictures
    png, weights = explain(pictures[item], training.features, item, training.model)
    label = bench.ledger.spec.classes[training.probabilities(np.array([item])).argmax()]
    return {"label": label, "png": b64encode(png).decode(), "weights": weights}
