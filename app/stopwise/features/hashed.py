"""A recipe as it leaves the service: with hashes in place of the values of categories and of common words."""

import hashlib
import json
import re
from typing import Any

from stopwise.intake.schema import Spec


def hashed(recipe: dict[str, Any]) -> dict[str, Any]:
    """It gives the same features."""
    return recipe | {"columns": list(map(_hashed, recipe["columns"]))} if "columns" in recipe else recipe


def as_stored(spec: Spec, value: str) -> str:
    """A value as this spec would hold it."""
    return _digest(spec["salt"] + value) if "salt" in spec else value


def loosely(level: str) -> str:
    """What is left of a value that has been through a spreadsheet: 007, 7 and 7.0 are alike."""
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", level.casefold())


def _hashed(spec: Spec) -> Spec:
    if "salt" in spec or spec["kind"] not in ("category", "words"):
        return spec
    # Made from the values, so that every worker writes the same file and no table of hashes fits two columns.
    salted = spec | {"salt": _digest(json.dumps(spec, sort_keys=True))}
    lists: Spec = {name: spec[name] for name in ("levels", "words") if name in spec}
    if "levels" in spec:
        lists["loose_levels"] = map(loosely, spec["levels"])
    return salted | {name: [as_stored(salted, value) for value in values] for name, values in lists.items()}


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()
