"""Finds learners, samplers and stop rules by name, importing none until it is used.

A method is a public module of its family's package with a `METHOD` attribute, or an entry point in the
group of the same name, such as `stopwise.learners`.
"""

import pkgutil
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any, Literal

from stopwise.errors import InvalidInput

Family = Literal["learners", "sampling", "stopping"]
_SETTING = {"learners": "learner", "sampling": "sampling", "stopping": "stopping"}


@cache
def _locations(family: Family) -> dict[str, str]:
    package = f"stopwise.{family}"
    modules = pkgutil.iter_modules(import_module(package).__path__)
    built_in = {m.name: f"{package}.{m.name}:METHOD" for m in modules if not m.name.startswith("_")}
    return {point.name: point.value for point in entry_points(group=package)} | built_in


def names(family: Family) -> list[str]:
    return sorted(_locations(family))


def check(family: Family, name: str) -> None:
    if name not in _locations(family):
        choices = ", ".join(names(family))
        raise InvalidInput("unknown_method", f"Unknown {_SETTING[family]} {name!r}. Choose from: {choices}.")


def check_features(learner: str, has_regions: bool) -> None:
    """By name, so that a request can be refused without importing the learner."""
    if learner.startswith("lpboost_relations") and not has_regions:
        raise InvalidInput(
            "needs_classic_features",
            "Geometric relations need images uploaded with features=classic. Use the learner lpboost.",
        )


def load(family: Family, name: str) -> Any:
    check(family, name)
    return pkgutil.resolve_name(_locations(family)[name])
