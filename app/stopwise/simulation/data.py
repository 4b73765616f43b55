"""Labelled data from a file or from arrays, checked for what a simulation needs."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import tqdm

from stopwise.contract.base import MAX_CLASSES
from stopwise.contract.datasets import ReadOptions
from stopwise.core.pool import Features, Pool
from stopwise.errors import InvalidInput

if TYPE_CHECKING:
    from stopwise.features.dataset import Prepared

Data = str | PathLike[str] | Pool | tuple[Any, Any]
_LISTED = 12


def load(data: Data, options: ReadOptions) -> Pool:
    return read(data, options, quiet=True)[0]


def read(data: Data, options: ReadOptions, quiet: bool | None) -> tuple[Pool, list[str]]:
    """The labelled items, and notes on what the reader passed over."""
    if isinstance(data, Pool | tuple):
        return data if isinstance(data, Pool) else _of_arrays(*data), []
    prepared, notes = read_file(Path(data), options, quiet)
    return prepared.pool, notes


def read_file(path: Path, options: ReadOptions, quiet: bool | None) -> "tuple[Prepared, list[str]]":
    from stopwise.features.dataset import Context
    from stopwise.features.reading import prepare
    from stopwise.intake.image_sets import holds_images

    if not path.is_file():
        raise InvalidInput("no_such_file", f"There is no file {str(path)!r}.")
    if holds_images(path, options):
        options = options.model_copy(update={"folder_labels": True, "label_column": None})
    with tqdm(desc="Reading", total=100, unit="%", leave=False, disable=quiet, delay=1) as bar:
        prepared = prepare(
            path, path.name, options, Context(lambda done: bar.update(int(100 * done) - bar.n))
        )
    if not options.label_column and not options.folder_labels:
        columns = _listed([repr(name) for name in prepared.items.cells.columns][::-1])
        raise InvalidInput("no_labels", f"Name the label column. Choose from: {columns}.")
    skipped = [repr(entry.name) for entry in prepared.report.skipped]
    return prepared, prepared.report.notes + [f"Broken files left out: {_listed(skipped)}."] * bool(skipped)


def class_counts(labelled: Pool, parts: int) -> dict[str, int]:
    """Rows per class, each of which must have a row for every one of `parts`."""
    totals = np.bincount(labelled.known[labelled.known >= 0], minlength=len(labelled.known_names))
    counts = {name: count for name, count in zip(labelled.known_names, totals.tolist(), strict=True) if count}
    found = _listed([f"{name!r} ({count})" for name, count in sorted(counts.items(), key=lambda c: c[1])])
    if len(counts) < 2:
        cause = f"only one class, {found}" if counts else "no class at all"
        raise InvalidInput("one_class", f"The labels name {cause}. A simulation needs at least two.")
    if len(counts) > MAX_CLASSES:
        cause = f"The labels name {len(counts):,} classes, and the limit is {MAX_CLASSES:,}."
        raise InvalidInput("too_many_classes", f"{cause} Is this the right column?")
    if min(counts.values()) < parts:
        smallest = min(counts, key=counts.__getitem__)
        raise InvalidInput(
            "class_too_small",
            f"Class {smallest!r} is too small to split: each class needs at least {parts} rows. "
            f"Remove it or merge it with another. Rows per class: {found}.",
        )
    return counts


def _of_arrays(matrix: Any, labels: Any) -> Pool:
    try:
        matrix = np.ascontiguousarray(matrix, np.float32)
    except (TypeError, ValueError) as error:
        raise InvalidInput("invalid_arrays", f"X must be a dense array of numbers: {error}") from error
    labels = np.asarray(labels)
    if matrix.ndim != 2 or not matrix.size or labels.shape != (len(matrix),):
        shapes = f"{matrix.shape} and {labels.shape}"
        raise InvalidInput("invalid_arrays", f"X and y need the shapes (n, d) and (n,), not {shapes}.")
    if not np.isfinite(matrix).all():
        raise InvalidInput("invalid_arrays", "X has gaps or infinities. Fill them, or pass a file.")
    texts = ["" if label is None or label != label else str(label) for label in labels.tolist()]
    codes = {name: code for code, name in enumerate(sorted(set(texts) - {""}))}
    _, first, group = np.unique(matrix, axis=0, return_index=True, return_inverse=True)
    return Pool(Features(matrix), first[group], np.array([codes.get(t, -1) for t in texts]), list(codes))


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more
