"""A prepared data set into blobs, and back."""

from stopwise.contract.datasets import Report
from stopwise.core.pool import Arrays
from stopwise.features.dataset import Encoder, Prepared
from stopwise.server.store.context import AppContext
from stopwise.server.store.manifest import Manifest


def store(app: AppContext, owner: str, prepared: Prepared) -> Manifest:
    pool, put = prepared.pool, app.blobs.put_arrays
    suggestions = pool.suggestions
    answers: Arrays = (
        {"suggested": suggestions.codes, "confidence": suggestions.confidence} if suggestions else {}
    )
    return Manifest(
        kind=prepared.kind,
        text_column=prepared.text_column,
        items=put(owner, prepared.items.arrays()),
        pool=put(
            owner,
            {"matrix": pool.features.matrix, "duplicates": pool.duplicates, "known": pool.known, **answers},
        ),
        extras=put(owner, pool.features.extras),
        known_names=list(pool.known_names),
        distinct=pool.distinct,
        recipe=prepared.encoder.recipe,
        encoder=put(owner, prepared.encoder.arrays),
        machine=suggestions.machine if suggestions else None,
        suggested_names=list(suggestions.names) if suggestions else [],
    )


def reopen(app: AppContext, manifest: Manifest, report: Report) -> Prepared:
    encoder = Encoder(manifest.recipe, app.blobs.arrays(manifest.encoder))
    items, pool = manifest.open_items(app.blobs), manifest.open_pool(app.blobs)
    return Prepared(manifest.kind, items, pool, encoder, report, manifest.text_column)
