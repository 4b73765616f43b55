"""Replays labelled data through the same core that serves a queue."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stopwise.simulation.study import simulate

__all__ = ["simulate"]


def __getattr__(name: str) -> Any:
    # Lazy, so that the command line can read `settings` without loading NumPy.
    if name != "simulate":
        raise AttributeError(name)
    return import_module("stopwise.simulation.study").simulate
