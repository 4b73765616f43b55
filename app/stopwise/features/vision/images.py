"""A zip of images to items and features, and later images to the same features."""

from collections import Counter
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from stopwise.contract.datasets import ReadOptions, Report
from stopwise.core.pool import Features, Pool
from stopwise.errors import Conflict, InvalidInput
from stopwise.features.dataset import Context, Encoder, Prepared
from stopwise.features.vision.resources import Spool
from stopwise.features.vision.scan import Scan, scan
from stopwise.intake.images_archive import Entry, open_archive, open_images
from stopwise.intake.items import Cells, Items, Packed

_VERSION = 1
"""Part of every cache key. Raise it when decoding or describing changes."""
_SCAN_SHARE = 0.8
"""The part of the time for classic features that goes before the clustering."""


def prepare_images(
    path: Path, options: ReadOptions, context: Context, like: Encoder | None = None
) -> Prepared:
    """With `like`, the images join the data set that has that encoder."""
    _check(options)
    recipe = {"kind": "image", "features": options.features, "model": options.model}
    with open_archive(path) as entries, Spool(context.cache) as spool:
        found, features, encoder = _featurise(entries, like or Encoder(recipe), spool, context, strict=False)
        pictures = Packed(spool.mapped("picture"), found.offsets("picture"))
        _, first, kind = np.unique(spool.mapped("digest"), axis=0, return_index=True, return_inverse=True)
    duplicates = first[kind]
    ids = [name.encode() for name in found.names]
    order = np.array(sorted(range(len(ids)), key=ids.__getitem__))
    # Folders often name the class, which an annotator should judge from the picture.
    cells = Cells.of_texts("file", (PurePosixPath(name).name for name in found.names))

    labels = _folder_labels(found.names) if options.folder_labels else [""] * len(ids)
    counts = dict(sorted(Counter(filter(None, labels)).items()))
    if options.folder_labels and not (counts or like):
        raise InvalidInput("no_folders", "folder_labels is set, but no image of the zip is in a folder.")
    codes = {label: code for code, label in enumerate(counts)}
    pool = Pool(features, duplicates, np.array([codes.get(label, -1) for label in labels]), list(counts))
    report = Report(duplicates=len(ids) - len(first), labels=counts, skipped=found.skipped)
    return Prepared("image", Items(Packed.of(ids), order, duplicates, cells, pictures), pool, encoder, report)


def encode_images(
    path: Path, filename: str, encoder: Encoder, context: Context
) -> tuple[list[str], Features]:
    with open_images(path, filename) as entries, Spool(context.cache) as spool:
        found, features, _ = _featurise(entries, encoder, spool, context, strict=True)
    return found.names, features


def _check(options: ReadOptions) -> None:
    if options.features not in ("auto", "classic"):
        raise InvalidInput(
            "unknown_features", f"For images, features is auto or classic, not {options.features!r}."
        )
    if options.model and options.features == "classic":
        raise InvalidInput("bad_option", "features=classic uses no model. Leave out one of the two.")
    for name, value in options.model_dump(exclude_defaults=True).items():
        if value and name not in ("features", "folder_labels", "model"):
            raise InvalidInput(
                "bad_option",
                f"A zip of images is not a table, so leave out {name}. Each image's id is its path, "
                "and folder_labels takes known labels from the names of the folders.",
            )


def _featurise(
    entries: list[Entry], encoder: Encoder, spool: Spool, context: Context, *, strict: bool
) -> tuple[Scan, Features, Encoder]:
    featurise = _classic if encoder.recipe["features"] == "classic" else _embedded
    return featurise(entries, encoder, spool, context, strict)


def _embedded(
    entries: list[Entry], encoder: Encoder, spool: Spool, context: Context, strict: bool
) -> tuple[Scan, Features, Encoder]:
    from stopwise.features.vision.embedding import DEFAULT_MODEL, load_embedder

    model = encoder.recipe["model"] or DEFAULT_MODEL
    embedder = load_embedder(model)
    if embedder.digest != encoder.recipe.get("weights", embedder.digest):
        raise Conflict(
            "model_changed",
            f"The weights of {model} are not those that prepared this data set. Put the earlier ones back, "
            "or upload the data set again.",
        )
    found = scan(
        entries, embedder.describe, f"image {_VERSION} {embedder.digest}", spool, context, strict=strict
    )
    recipe = encoder.recipe | {"model": model, "weights": embedder.digest}
    return found, Features(spool.mapped("matrix")), Encoder(recipe)


def _classic(
    entries: list[Entry], encoder: Encoder, spool: Spool, context: Context, strict: bool
) -> tuple[Scan, Features, Encoder]:
    from stopwise.features.vision import classic, references

    classic.check_count(len(entries))
    early = replace(context, progress=lambda done: context.progress(done * _SCAN_SHARE))
    late = replace(context, progress=lambda done: context.progress(1 - (1 - done) * (1 - _SCAN_SHARE)))
    found = scan(entries, classic.describe, f"image {_VERSION} classic", spool, early, strict=strict)
    if not encoder.arrays:
        encoder = Encoder(encoder.recipe, references.fit(found, late))
    features = references.measure(found, encoder.arrays)
    context.progress(1.0)
    return found, features, encoder


def _folder_labels(names: list[str]) -> list[str]:
    """The name of each image's own folder; none for an image that lies beside the class folders."""
    folders = [PurePosixPath(name).parent for name in names]
    top = min(folders, key=lambda folder: len(folder.parts))
    wraps_all = all(folder.is_relative_to(top) for folder in folders) and len(set(folders)) > 1
    return ["" if wraps_all and folder == top else folder.name for folder in folders]
