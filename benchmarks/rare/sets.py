"""The data sets with a rare class. The stop's corrections are fitted to none of them."""

from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.defaults import tables
from stopwise.core.pool import Pool

LOPSIDED = (
    *("bank-marketing", "hypothyroid", "mammography", "oil-spill"),
    *("shuttle", "wine-quality-red", "wine-quality-white", "yeast"),
)
"""The tables with a class of under an eighth, and a commonest class of over 30%."""


def reviews(data: Path) -> list[str]:
    return sorted(path.name.removesuffix(".csv.gz") for path in (data / "screening").glob("*.csv.gz"))


@cache
def labelled(data: Path, name: str) -> Pool:
    if name not in reviews(data):
        return tables.scored(data, name)
    return tables.prepared(f"review-{name}", (data / "screening" / f"{name}.csv.gz").read_bytes)


def rarest(pool: Pool) -> int:
    return int(np.bincount(pool.known).argmin())
