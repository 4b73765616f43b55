"""The one way that Numba is used here."""

from collections.abc import Callable
from typing import TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile once and cache. Serial, because a process that has run Numba's threads cannot fork."""
    # Reordered sums let loops vectorise; infinities and NaN keep their meaning.
    options = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}
    return cast(Function, njit(**options)(function))
