"""Finds learners, samplers and stop rules by name, importing none until it is used.

A method is a public module of its family's package with a `METHOD` attribute, or an entry point in the
group of the same name, such as `stopwise.learners`.
"""

import ast
import pkgutil
from collections.abc import Collection, Iterable
from functools import cache
from importlib import import_module
from importlib.abc import InspectLoader
from importlib.metadata import entry_points
from importlib.util import find_spec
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


def check_needs(needs: Iterable[str], extras: Collection[str]) -> None:
    """Refuse features that lack the extras which a learner needs."""
    if any(name not in extras for name in needs):
        raise InvalidInput(
            "needs_classic_features",
            "This learner needs the regions of images uploaded with features=classic. Use lpboost or auto.",
        )


@cache
def needs(learner: str) -> tuple[str, ...]:
    """The `NEEDS` of a learner's module. They are read from its source, since a request may not import it."""
    module = _locations("learners")[learner].partition(":")[0]
    loader = getattr(find_spec(module), "loader", None)
    source = loader.get_source(module) if isinstance(loader, InspectLoader) else None
    for statement in ast.parse(source or "").body:
        if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == "NEEDS":
            return tuple(ast.literal_eval(statement.value))
    return ()


def load(family: Family, name: str) -> Any:
    check(family, name)
    return pkgutil.resolve_name(_locations(family)[name])
