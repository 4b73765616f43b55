"""Replays labelled data through the same core that serves a queue."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stopwise.learners._scikit import ScikitLearner
    from stopwise.simulation.study import simulate

__all__ = ["ScikitLearner", "simulate"]
_HOMES = {"ScikitLearner": "stopwise.learners._scikit", "simulate": "stopwise.simulation.study"}


def __getattr__(name: str) -> Any:
    # Lazy, so that the command line can read `settings` without loading NumPy.
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(_HOMES[name]), name)
