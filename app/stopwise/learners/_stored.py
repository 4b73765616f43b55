"""Checks of a model's arrays, which anyone may have edited. Compiled kernels check no index themselves."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from stopwise.core.pool import Arrays


def require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"wrong {what}")


def sizes_of(arrays: Arrays, **forms: tuple[DTypeLike, str]) -> dict[str, int]:
    """Check each array's type and its axes, given as numbers or names. Gives the size of each name."""
    sizes: dict[str, int] = {}
    for name, (dtype, axes) in forms.items():
        array = arrays[name]
        require(array.dtype == dtype and array.ndim == len(axes.split()), f"type of {name}")
        for axis, size in zip(axes.split(), array.shape, strict=True):
            wanted = int(axis) if axis.isdigit() else sizes.setdefault(axis, size)
            require(size == wanted, f"shape of {name}")
    return sizes


def require_below(indices: NDArray[Any], limit: int | NDArray[Any], what: str) -> None:
    require(np.all((indices >= 0) & (indices < limit)), what)
