"""More items for a data set, read by its schema and turned into the same features."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from stopwise.contract.datasets import ReadOptions
from stopwise.core.pool import Features, Indices, Pool
from stopwise.errors import InvalidInput, TooLarge
from stopwise.features.added_rows import prepare_added_rows
from stopwise.features.prepared import Context, Prepared
from stopwise.intake.limits import MAX_ROWS
from stopwise.items import Cells, Items, Packed

_ROWS_AT_ONCE = 10_000


def extend(old: Prepared, path: Path, filename: str, options: ReadOptions, context: Context) -> Prepared:
    """The old items keep their positions, features and twins."""
    if old.kind == "image":
        from stopwise.features.vision.prepare import prepare_images

        new = prepare_images(path, options, context, like=old.encoder)
    else:
        new = prepare_added_rows(old, path, filename, context)
    count = len(old.items) + len(new.items)
    if count > MAX_ROWS:
        raise TooLarge(
            "too_many_rows", f"The data set would have {count:,} items; the limit is {MAX_ROWS:,}."
        )

    features = _joined_features(old.pool.features, new.pool.features)
    ids = _joined(old.items.ids, new.items.ids)
    cells = _joined_cells(old.items.cells, new.items.cells)
    pictures = _joined(old.items.pictures, new.items.pictures)
    twins = np.append(old.pool.twins, _twins(old, new))
    items = Items(ids, _id_order(old.items, new.items), twins, cells, pictures)

    names = list(dict.fromkeys([*old.pool.given_names, *new.pool.given_names]))
    codes = np.array([*map(names.index, new.pool.given_names), -1])
    given = np.append(old.pool.given, codes[new.pool.given])
    changes = {
        "duplicates": int(np.count_nonzero(twins != np.arange(count))),
        "labels": dict(zip(names, np.bincount(given[given >= 0]).tolist(), strict=True)),
        "skipped": [*old.report.skipped, *new.report.skipped],
    }
    return replace(
        old,
        items=items,
        pool=Pool(features, twins, given, names),
        report=old.report.model_copy(update=changes),
    )


def _joined(first: Packed, second: Packed) -> Packed:
    data = np.concatenate([part.data[part.offsets[0] : part.offsets[-1]] for part in (first, second)])
    return Packed(data, _joined_offsets(first.offsets, second.offsets))


def _joined_cells(first: Cells, second: Cells) -> Cells:
    numbers, others = np.concatenate([first.numbers, second.numbers]), _joined(first.others, second.others)
    return replace(first, whole=first.whole & second.whole, numbers=numbers, others=others)


def _joined_offsets(first: Indices, second: Indices) -> Indices:
    return np.concatenate([[0], np.diff(first), np.diff(second)]).cumsum()


def _joined_features(first: Features, second: Features) -> Features:
    extras = dict(first.extras)
    if "regions" in extras:
        extras["regions"] = np.concatenate([first.extras["regions"], second.extras["regions"]])
        extras["region_offsets"] = _joined_offsets(
            first.extras["region_offsets"], second.extras["region_offsets"]
        )
    return Features(np.concatenate([first.matrix, second.matrix]), extras)


def _id_order(old: Items, new: Items) -> Indices:
    ranks = []
    for position in new.id_order.tolist():
        rank, is_taken = old.rank(new.ids[position])
        if is_taken:
            raise InvalidInput("repeated_id", f"The data set already has an item {new.id(position)!r}.")
        ranks.append(rank)
    return np.insert(old.id_order, ranks, new.id_order + len(old))


def _twins(old: Prepared, new: Prepared) -> Indices:
    """Equal features point to a twin among the old items, and what annotators see confirms it."""
    learned = [spec["name"] for spec in old.encoder.recipe.get("columns", ())]

    def looks(items: Items, position: int) -> Any:
        if len(items.pictures):
            return items.pictures[position]
        cells = items.cells[position]
        return [cells.get(name) for name in learned]

    old_keys, new_keys = _hashes(old.pool.features), _hashes(new.pool.features)
    order = old_keys.argsort(kind="stable")
    starts, ends = (np.searchsorted(old_keys[order], new_keys, side) for side in ("left", "right"))
    found = np.arange(len(new_keys)) + len(old_keys)
    for position in np.flatnonzero((starts < ends) & (new.pool.twins == np.arange(len(new_keys)))).tolist():
        wanted, suspects = (
            looks(new.items, position),
            np.unique(old.pool.twins[order[starts[position] : ends[position]]]),
        )
        found[position] = next(
            (twin for twin in suspects[:100] if looks(old.items, twin) == wanted), found[position]
        )
    return found[new.pool.twins]


def _hashes(features: Features) -> Any:
    bits = features.matrix.view(np.uint32)
    factors = np.random.default_rng(0).integers(2**63, size=bits.shape[1], dtype=np.uint64)
    return np.concatenate(
        [bits[at : at + _ROWS_AT_ONCE] @ factors for at in range(0, len(bits), _ROWS_AT_ONCE)]
    )
