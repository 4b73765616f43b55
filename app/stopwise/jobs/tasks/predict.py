"""Predictions for a file of new items."""

from typing import Any

import msgspec
import numpy as np

from stopwise.core.predictions import predict
from stopwise.features.prepare import encode
from stopwise.features.prepared import Context, Encoder
from stopwise.jobs.workbench import Workbench


def run(bench: Workbench, task_id: str, upload: str, filename: str) -> dict[str, Any]:
    site = bench.site
    encoder = Encoder(bench.manifest.recipe, site.blobs.arrays(bench.manifest.encoder))
    ids, features = encode(
        site.blobs.path(upload), filename, encoder, Context(cache=site.settings.data_dir / "cache")
    )
    training = bench.train()
    codes, confidence = predict(
        training.model, features, np.arange(len(ids)), training.classes, training.costs
    )
    names = [*bench.ledger.spec.classes, None]
    predictions = [
        {"id": item_id, "label": names[code], "confidence": probability}
        for item_id, code, probability in zip(ids, codes.tolist(), confidence.tolist(), strict=True)
    ]
    reply = msgspec.json.encode({"predictions": predictions, "trained_on": len(training.items)})
    return {"reply": site.blobs.put(task_id, lambda file: file.write(reply))}
