"""More items for a data set, read by its schema and turned into the same features."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from stopwise.contract.base import MAX_CLASSES
from stopwise.contract.datasets import ReadOptions
from stopwise.core.pool import Features, Indices, Pool, joined_offsets
from stopwise.errors import InvalidInput, TooLarge
from stopwise.features.added_rows import prepare_added_rows
from stopwise.features.dataset import Context, Prepared
from stopwise.intake.items import Cells, Items, Packed
from stopwise.intake.limits import MAX_ROWS

_ROWS_AT_ONCE = 10_000


def extend(old: Prepared, path: Path, filename: str, options: ReadOptions, context: Context) -> Prepared:
    """The old items keep their positions, features and duplicates. With nothing new, `old` is given back."""
    if old.kind == "image":
        from stopwise.features.vision.images import prepare_images

        new = prepare_images(path, options, context, like=old)
    else:
        new = prepare_added_rows(old, path, filename, options, context)
    if _is_the_same(old, new):
        return old
    count = len(old.items) + len(new.items)
    if count > MAX_ROWS:
        raise TooLarge(
            "too_many_rows", f"The data set would have {count:,} items; the limit is {MAX_ROWS:,}."
        )

    features = old.pool.features.joined(new.pool.features)
    ids = _joined(old.items.ids, new.items.ids)
    cells = _joined_cells(old.items.cells, new.items.cells)
    pictures = _joined(old.items.pictures, new.items.pictures)
    duplicates = np.append(old.pool.duplicates, _duplicates(old, new))
    items = Items(ids, _id_order(old.items, new.items), duplicates, cells, pictures)

    names = list(dict.fromkeys([*old.pool.known_names, *new.pool.known_names]))
    if len(names) > max(MAX_CLASSES, len(old.pool.known_names)):
        detail = f"The data set's labels would have {len(names):,} values; the limit is {MAX_CLASSES:,}."
        raise TooLarge("too_many_classes", detail)
    codes = np.array([*map(names.index, new.pool.known_names), -1])
    given = np.append(old.pool.known, codes[new.pool.known])
    suggestions = old.pool.suggestions and old.pool.suggestions.joined(new.pool.suggestions)
    changes = {
        "suggestions": suggestions.counts if suggestions else {},
        "suggestion_places": new.report.suggestion_places | old.report.suggestion_places,
        "duplicates": int(np.count_nonzero(duplicates != np.arange(count))),
        "labels": dict(zip(names, np.bincount(given[given >= 0]).tolist(), strict=True)),
        "label_places": new.report.label_places | old.report.label_places,
        "skipped": [*old.report.skipped, *new.report.skipped],
    }
    return replace(
        old,
        items=items,
        pool=Pool(features, duplicates, given, names, suggestions),
        report=old.report.model_copy(update=changes),
    )


def _is_the_same(old: Prepared, new: Prepared) -> bool:
    """Whether the file holds all the data set's items again, in their order, however it was saved."""
    if len(new.items) != len(old.items) or not np.array_equal(_duplicates(old, new), old.pool.duplicates):
        return False
    counted = new.items.id(0) == str(len(old.items)) and not old.encoder.recipe.get("id_column")
    same_ids = counted or np.array_equal(old.items.ids.data, new.items.ids.data)
    return same_ids and old.pool.known_labels().items() >= new.pool.known_labels().items()


def _joined(first: Packed, second: Packed) -> Packed:
    data = np.concatenate([part.data[part.offsets[0] : part.offsets[-1]] for part in (first, second)])
    return Packed(data, joined_offsets(first.offsets, second.offsets))


def _joined_cells(first: Cells, second: Cells) -> Cells:
    numbers, others = np.concatenate([first.numbers, second.numbers]), _joined(first.others, second.others)
    lines = first.lines.joined(second.lines)
    return replace(first, whole=first.whole & second.whole, numbers=numbers, others=others, lines=lines)


def _id_order(old: Items, new: Items) -> Indices:
    ranks = []
    for position in new.id_order.tolist():
        rank, is_taken = old.rank(new.ids[position])
        if is_taken:
            detail = (
                f"The data set already has an item {new.id(position)!r}. Leave it out, or give it a new id."
            )
            raise InvalidInput("repeated_id", detail)
        ranks.append(rank)
    return np.insert(old.id_order, ranks, new.id_order + len(old))


def _duplicates(old: Prepared, new: Prepared) -> Indices:
    """Equal features point to a duplicate among the old items, and what annotators see confirms it."""
    if old.pool.features.is_blank:
        return new.pool.duplicates + len(old.items)
    columns = old.report.columns
    old_keys, new_keys = _hashes(old.pool.features), _hashes(new.pool.features)
    order = old_keys.argsort(kind="stable")
    starts, ends = (np.searchsorted(old_keys[order], new_keys, side) for side in ("left", "right"))
    found = np.arange(len(new_keys)) + len(old_keys)
    for position in np.flatnonzero(
        (starts < ends) & (new.pool.duplicates == np.arange(len(new_keys)))
    ).tolist():
        wanted, suspects = (
            new.items.content(position, columns),
            np.unique(old.pool.duplicates[order[starts[position] : ends[position]]]),
        )
        found[position] = next(
            (original for original in suspects[:100] if old.items.content(original, columns) == wanted),
            found[position],
        )
    return found[new.pool.duplicates]


def _hashes(features: Features) -> Any:
    bits = features.matrix.view(np.uint32)
    factors = np.random.default_rng(0).integers(2**63, size=bits.shape[1], dtype=np.uint64)
    return np.concatenate(
        [bits[at : at + _ROWS_AT_ONCE] @ factors for at in range(0, len(bits), _ROWS_AT_ONCE)]
    )
