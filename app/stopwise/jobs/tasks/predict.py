"""Predictions for a file of new items."""

from typing import Any

import msgspec

from stopwise.core.predictions import Predictor
from stopwise.features.prepare import encode
from stopwise.features.prepared import Context, Encoder
from stopwise.jobs.tasks._download import publish
from stopwise.jobs.workbench import Workbench


def run(
    bench: Workbench, task_id: str, upload: str, filename: str, options: dict[str, Any]
) -> dict[str, Any]:
    site = bench.site
    encoder = Encoder(bench.manifest.recipe, site.blobs.arrays(bench.manifest.encoder)).reading(options)
    ids, features = encode(
        site.blobs.path(upload), filename, encoder, Context(cache=site.settings.data_dir / "cache")
    )
    training = bench.train()
    predictions = Predictor.of(training).records(ids, features, bench.ledger.spec.classes)
    reply = msgspec.json.encode({"predictions": predictions, "trained_on": len(training.items)})
    return publish(site, task_id, lambda file: file.write(reply))
