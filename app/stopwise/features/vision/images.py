"""An upload of images to items and features, and later images to the same features."""

from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from stopwise.contract.datasets import FileOptions, ReadOptions
from stopwise.core.pool import Features, Pool
from stopwise.errors import InvalidInput
from stopwise.features.dataset import Context, Encoder, Prepared
from stopwise.features.vision.known import described, known_labels, suggested
from stopwise.features.vision.resources import Spool
from stopwise.features.vision.scan import Scan, scan
from stopwise.intake.archives import Entry
from stopwise.intake.image_sets import open_images
from stopwise.intake.items import Cells, Items, Packed

_VERSION = 1
"""Part of every cache key. Raise it when decoding or describing changes."""
_SCAN_SHARE = 0.8
"""The part of the time for classic features that goes before the clustering."""


def prepare_images(
    path: Path, options: ReadOptions, context: Context, like: Prepared | None = None
) -> Prepared:
    """With `like`, the images join that data set."""
    _check(options)
    recipe = {"kind": "image", "features": options.features, "model": options.model}
    encoder = like.encoder if like else Encoder(recipe)
    options = options.model_copy(update=encoder.recipe.get("reading", {}))
    earlier = like.pool.suggestions if like else None
    first_id = len(like.items) if like else 0
    with open_images(path, "", options, first_id) as images, Spool(context.cache) as spool:
        # Before the slow part, so that a faulty label is refused at once.
        paths = [entry.name for entry in images.entries]
        known_labels(images, paths, options, first=not like)
        suggested(images, paths, options, earlier)
        found, features, encoder = _featurise(images.entries, encoder, spool, context, strict=False)
        pictures = Packed(spool.mapped("picture"), found.offsets("picture"))
        _, first, kind = np.unique(spool.mapped("digest"), axis=0, return_index=True, return_inverse=True)
    duplicates = first[kind]
    ids = [name.encode() for name in found.names]
    order = np.array(sorted(range(len(ids)), key=ids.__getitem__))
    # Folders often name the class, which an annotator should judge from the picture.
    cells = Cells.of_texts("file", (PurePosixPath(name).name for name in found.names))

    labels = known_labels(images, found.names, options, first=not like)
    report = described(images, options, labels)
    suggestions, report.suggestion_places = suggested(images, found.names, options, earlier)
    report.suggestions = suggestions.counts if suggestions else {}
    pool = Pool(features, duplicates, labels.codes, labels.names, suggestions)
    report.duplicates, report.skipped = len(ids) - len(first), found.skipped
    if options.encoding:
        encoder = encoder.reading({"encoding": options.encoding})
    return Prepared("image", Items(Packed.of(ids), order, duplicates, cells, pictures), pool, encoder, report)


def encode_images(
    path: Path, filename: str, encoder: Encoder, context: Context
) -> tuple[list[str], Features]:
    with open_images(path, filename, encoder.read_options) as images, Spool(context.cache) as spool:
        found, features, _ = _featurise(images.entries, encoder, spool, context, strict=True)
    return found.names, features


def _check(options: ReadOptions) -> None:
    if options.features not in ("auto", "classic"):
        raise InvalidInput(
            "unknown_features", f"For images, features is auto or classic, not {options.features!r}."
        )
    if options.model and options.features == "classic":
        raise InvalidInput("bad_option", "features=classic uses no model. Leave out one of the two.")
    if options.folder_labels and options.label_column:
        raise InvalidInput("bad_option", "Known labels come from folder_labels or label_column, not both.")
    usable = {"features", "folder_labels", "model", "label_column", "no_label", *FileOptions.model_fields}
    usable |= {"suggestion_column", "confidence_column"}
    for name, value in options.model_dump(exclude_defaults=True).items():
        if value and name not in usable:
            raise InvalidInput(
                "bad_option",
                f"Only the images are learned from, so leave out {name}. Each image's id is its path.",
            )


def _featurise(
    entries: list[Entry], encoder: Encoder, spool: Spool, context: Context, *, strict: bool
) -> tuple[Scan, Features, Encoder]:
    featurise = _classic if encoder.recipe["features"] == "classic" else _embedded
    return featurise(entries, encoder, spool, context, strict)


def _embedded(
    entries: list[Entry], encoder: Encoder, spool: Spool, context: Context, strict: bool
) -> tuple[Scan, Features, Encoder]:
    from stopwise.features.vision.embedding import load_embedder

    embedder, recipe = load_embedder(encoder.recipe)
    key = f"image {_VERSION} {embedder.digest} {recipe['float_layers']}"
    found = scan(entries, embedder.describe, key, spool, context, strict=strict)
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
