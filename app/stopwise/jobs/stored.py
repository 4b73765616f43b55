"""A prepared data set into blobs, and back."""

from typing import Any

import msgspec
import numpy as np

from stopwise.contract.datasets import Report
from stopwise.features.prepared import Encoder, Prepared
from stopwise.store.prepared import Manifest
from stopwise.store.site import Site


def store(site: Site, owner: str, prepared: Prepared) -> Any:
    """Gives the manifest, as plain JSON values."""
    pool, put = prepared.pool, site.blobs.put_arrays
    manifest = Manifest(
        kind=prepared.kind,
        text_column=prepared.text_column,
        items=put(owner, prepared.items.arrays()),
        pool=put(owner, {"matrix": pool.features.matrix, "twins": pool.twins, "given": pool.given}),
        extras=put(owner, pool.features.extras),
        given_names=list(pool.given_names),
        given_count=len(np.unique(pool.twins[pool.given >= 0])),
        distinct=pool.distinct,
        recipe=prepared.encoder.recipe,
        encoder=put(owner, prepared.encoder.arrays),
    )
    return msgspec.to_builtins(manifest)


def reopen(site: Site, manifest: Manifest, report: Report) -> Prepared:
    encoder = Encoder(manifest.recipe, site.blobs.arrays(manifest.encoder))
    items, pool = manifest.open_items(site.blobs), manifest.open_pool(site.blobs)
    return Prepared(manifest.kind, items, pool, encoder, report, manifest.text_column)
