"""A column's values to features. `fit` makes a plain-JSON spec, which `write` then follows for any file."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stopwise.core.pool import Floats
from stopwise.features.hashed import as_stored, loosely
from stopwise.intake.columns import Column
from stopwise.intake.schema import Spec
from stopwise.intake.table import positions

MOST_INDICATORS = 64
_MOST_LEVELS = 10_000
_DAY = 86_400


def fit(column: Column, indicators: int) -> Spec:
    """`indicators` is the most features that the values of a category may get."""
    spec: Spec = {"name": column.name, "kind": column.kind}
    if column.kind == "number":
        return spec | _fit_number(column.values) | {"unit": column.unit}
    if column.kind == "date":
        parts = {
            name: part
            for name, part in _date_parts(column.values).items()
            if name == "day" or np.nanmin(part) < np.nanmax(part)
        }
        fills = {name: float(np.nanmedian(part)) for name, part in parts.items()}
        gaps = bool(np.isnan(column.values).any())
        return spec | {"fills": fills, "gaps": gaps, "width": len(parts) + gaps}
    if column.kind == "category":
        return spec | _fit_category(column.values, indicators)
    if column.kind == "words":
        words = _common_words(column.values, min(indicators, 32))
        return spec | {"words": words, "width": len(words)}
    return spec | {"width": column.values.shape[1] if column.kind == "vector" else 0}


def write(spec: Spec, values: Any) -> Iterator[NDArray[Any]]:
    """The column's features: arrays with a value, or a row of values, for each item."""
    if spec["kind"] == "number":
        missing = np.isnan(values)
        filled = np.where(missing, spec["fill"], values) if missing.any() else values
        yield filled - spec["offset"] if spec["offset"] else filled
    elif spec["kind"] == "date":
        missing, parts = np.isnan(values), _date_parts(values)
        yield from (np.where(missing, fill, parts[name]) for name, fill in spec["fills"].items())
    elif spec["kind"] == "category":
        yield from _write_category(spec, values)
    elif spec["kind"] == "words":
        yield from _write_words(spec, values)
    elif spec["kind"] == "vector":
        yield values
    if spec.get("gaps"):
        yield missing


def _fit_number(values: Floats) -> Spec:
    missing = np.isnan(values)
    gaps = bool(missing.any())
    present = values[~missing] if gaps else values
    low, high = float(present.min()), float(present.max())
    reach = max(-low, high)
    # Timestamps and the like differ only in digits that float32 lacks.
    offset = low if high - low < reach * 1e-4 and low < high else 0.0
    some = present[:: len(present) // 20_000 + 1]
    fill = float(np.partition(some, len(some) // 2)[len(some) // 2])
    return {"fill": fill, "offset": offset, "reach": reach or 1.0, "gaps": gaps, "width": 1 + gaps}


def _date_parts(seconds: Floats) -> dict[str, Floats]:
    days = np.floor(seconds / _DAY)
    months = np.nan_to_num(days).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    return {
        "day": seconds / _DAY,
        "month": np.where(np.isnan(days), np.nan, months % 12 + 1),
        "weekday": (days + 3) % 7,
        "hour": seconds % _DAY / 3_600,
    }


def _fit_category(text: pl.Series, indicators: int) -> Spec:
    """Levels run from common to rare. A gap is the level ""."""
    counts = text.alias("level").value_counts()
    if len(counts) > _MOST_LEVELS:
        counts = counts.top_k(_MOST_LEVELS, by=["count", "level"])
    ranked = sorted((-count, level or "") for level, count in counts.rows())
    levels = [level for _, level in ranked]
    if len(levels) == 2:
        return {"levels": levels, "indicators": 0, "width": 1}
    if len(levels) <= indicators:
        return {"levels": levels, "indicators": len(levels), "width": len(levels)}
    common = sum(count < -1 for count, _ in ranked[:indicators])
    return {"levels": levels, "indicators": common, "width": common + 1}


def _write_category(spec: Spec, text: pl.Series) -> Iterator[NDArray[Any]]:
    levels = spec["levels"]
    exact = {level: rank for rank, level in enumerate(levels)}
    distinct = [cell for cell in text.unique().to_list() if cell is not None]
    stored = {cell: as_stored(spec, cell) for cell in [*distinct, ""]}
    close: dict[str, int] = {}
    if any(stored[cell] not in exact for cell in distinct):
        loose = spec.get("loose_levels") or list(map(loosely, levels))
        close = {level: rank for rank, level in reversed(list(enumerate(loose)))}

    def rank_of(cell: str) -> int:
        if stored[cell] in exact or not close:
            return exact.get(stored[cell], len(levels))
        return close.get(as_stored(spec, loosely(cell)), len(levels))

    lookup = list(map(rank_of, [*distinct, ""]))
    ranks = np.array(lookup, np.int16)[positions(text, distinct)]
    if len(levels) == 2:
        yield np.array([0, 1, 0.5], np.float32)[ranks]
        return
    yield from (ranks == rank for rank in range(spec["indicators"]))
    if spec["width"] > spec["indicators"]:
        # Trees can still tell the rarer levels apart by their rank. An unseen one is the rarest.
        yield np.log1p(ranks, dtype=np.float32)


def _write_words(spec: Spec, text: pl.Series) -> Iterator[NDArray[Any]]:
    words, wanted = _words(text), spec["words"]
    if "salt" in spec:
        plain = {as_stored(spec, word): word for word in words.explode().drop_nulls().unique()}
        wanted = [plain.get(word, "") for word in wanted]
    return (words.list.contains(word).fill_null(False).to_numpy() for word in wanted)


def _words(text: pl.Series) -> pl.Series:
    return text.str.to_lowercase().str.extract_all(r"\w+")


def _common_words(text: pl.Series, most: int) -> list[str]:
    """Words that enough of the cells have, but not all, such as Mrs among names."""
    some = _words(text.drop_nulls().gather_every(text.count() // 20_000 + 1)).to_list()
    counts = Counter(word for words in some for word in dict.fromkeys(words))
    least = max(3, len(some) / 100)
    return [word for word, count in counts.most_common() if least <= count < len(some)][:most]
