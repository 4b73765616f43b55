"""Known labels as people and their tools save them."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from stopwise.contract.base import MAX_CLASSES
from stopwise.core.pool import Indices
from stopwise.errors import InvalidInput, TooLarge
from stopwise.intake.table import Table, as_text, listing, positions, quote, spell

_NONE_YET = re.compile(r"(?i)n/?a|#n/a|<na>|nan|null|\\n|\?+|-+|\u2013|\u2014|unlabell?ed")
_WHOLE = re.compile(r"(-?\d+)\.0+")


@dataclass(frozen=True)
class Labels:
    codes: Indices
    """For each row, a position in `names`, or -1."""
    names: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    places: dict[str, str] = field(default_factory=dict)
    """Where each is first found."""

    @property
    def counts(self) -> dict[str, int]:
        return dict(zip(self.names, np.bincount(self.codes[self.codes >= 0]).tolist(), strict=True))


def read_labels(
    table: Table, name: str | None, no_label: Collection[str] = (), earlier: Collection[str] = ()
) -> Labels:
    """`no_label` takes the place of the usual marks for none yet. `earlier` labels keep their spelling."""
    if name is None:
        return Labels(np.full(len(table), -1))
    text = as_text(table.cells[name])
    cells = text.drop_nulls().unique(maintain_order=True).to_list()

    def refuse(cell: str, rule: str) -> InvalidInput:
        return InvalidInput("bad_label", f"{table.cite(name, text.index_of(cell) or 0)}, but {rule}.")

    meant: dict[str, str] = {}
    for cell in cells:
        choices = [cell] if cell in earlier else _choices(cell)
        if choices is None or len(choices) > 1:
            raise refuse(cell, "an item has one class. Keep one, or leave the cell blank")
        if choices and not re.fullmatch(r"[^\x00-\x1f\x7f]{1,200}", choices[0]):
            raise refuse(cell, "a label is one line of at most 200 characters")
        meant |= dict(zip([cell], choices, strict=False))

    found = set(meant.values())
    marks = sorted(found & set(no_label) if no_label else _marks(found).difference(earlier))
    spelt = _without_decimals(found.difference(marks), earlier)
    names = sorted(set(spelt.values()))
    if len(names) > MAX_CLASSES:
        detail = f"The label column {quote(name)} has {len(names):,} values; the limit is {MAX_CLASSES:,}."
        raise TooLarge("too_many_classes", detail)
    code_of = {label: code for code, label in enumerate(names)}
    codes = np.array([*(code_of.get(spelt.get(meant.get(cell, ""), ""), -1) for cell in cells), -1])
    codes = codes[positions(text, cells)]
    firsts = dict(zip(*np.unique(codes, return_index=True), strict=True))
    notes = [f"Read as not yet labelled: {listing(marks)}. To choose such marks, set no_label."] * bool(marks)
    places = {label: table.place(firsts[code]) for label, code in code_of.items()}
    return Labels(codes, names, notes + _lookalikes(names), places)


def is_no_label(cell: str) -> bool:
    return cell == "[]" or _NONE_YET.fullmatch(cell) is not None


def holds_labels(cells: pl.Series) -> bool:
    """Whether no cell holds several labels, or something else such as spans."""
    found = map(_choices, as_text(cells).drop_nulls().unique())
    return all(choices is not None and len(choices) <= 1 for choices in found)


def _choices(cell: str) -> list[str] | None:
    """The labels in a cell, which may be a list as JSON or Python writes it. None if they are no labels."""
    if not cell.startswith(("[", '{"')):
        return [cell]
    if one := re.fullmatch(r"\['([^']*)'\]", cell):
        return [one[1]]
    try:
        return list(dict.fromkeys(_within(json.loads(cell))))
    except (ValueError, RecursionError):
        return None if cell.startswith("['") else [cell]
    except LookupError:
        return None


def _within(value: Any) -> list[str]:
    if isinstance(value, list):
        return [label for part in value for label in _within(part)]
    if not isinstance(value, dict):
        return [label] if (label := spell(value).strip()) else []
    # Label Studio nests its choices in result and value; doccano writes a label.
    keys = [key for key in ("result", "value", "choices", "rating", "label") if key in value]
    if "start_offset" in value:
        raise LookupError
    return [] if value.get("was_cancelled") else _within(value[keys[0]])


def _marks(labels: set[str]) -> set[str]:
    marks = set(filter(_NONE_YET.fullmatch, labels))
    return marks - {"-", "--"} if "+" in labels else marks


def _without_decimals(labels: set[str], earlier: Collection[str]) -> dict[str, str]:
    """pandas writes 1.0 for 1 in a column with blanks. Beside 1.5 it is left alone."""
    as_written = any(re.fullmatch(r"-?\d*\.\d*[1-9]\d*", label) for label in labels)
    as_written |= any(map(_WHOLE.fullmatch, earlier))
    return {
        label: whole[1] if (whole := _WHOLE.fullmatch(label)) and not as_written else label
        for label in labels
    }


def _lookalikes(labels: Sequence[str]) -> list[str]:
    """Notes on labels that may be one class typed in two ways. Case can mean something, so none is merged."""
    groups = defaultdict(list)
    for label in labels:
        groups[unicodedata.normalize("NFKC", label).casefold().removesuffix(".0").rstrip(".")].append(label)
    return [
        f"The labels {listing(group)} look alike but stay apart." for group in groups.values() if group[1:]
    ]
