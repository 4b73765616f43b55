"""What other labelling tools write: the items and their labels, amid the tools' own bookkeeping."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from stopwise.intake import limits
from stopwise.intake.labels import holds_labels
from stopwise.intake.table import Table, as_text, fold, listing

_STUDIO_FLAT = r"annotator|annotation_id|created_at|updated_at|lead_time|agreement"
_PRODIGY = r"_.*|options|config\..*|meta\.(score|pattern)|score|priority|spans|tokens|answer|accept|label"


def read_fasttext(data: bytes) -> Table:
    limits.check_shape(max(data.count(b"\n"), data.count(b"\r")), 2)
    lines = pl.Series(data.splitlines()).cast(pl.String)
    parts = lines.str.extract_groups(r"^\s*(?<label>(?:__label__\S+\s*)*)(?:, )?(?<text>.*)").struct.unnest()
    labels = parts["label"].str.extract_all(r"__label__\S+").list.eval(pl.element().str.slice(9))
    several = '["' + labels.list.join('", "') + '"]'
    cells = {"label": several.zip_with(labels.list.len() > 1, labels.list.first()), "text": parts["text"]}
    table = Table(cells, np.arange(len(lines)) + 1, "fastText", row_noun="line", roles={"text": "text"})
    table = table.without((lines.str.strip_chars() == "").to_numpy(), "as empty")
    return replace(table, notes=[])


def without_bookkeeping(table: Table, known: Collection[str], label_column: str | None) -> Table:
    """Columns that are `known` stay, and stay as they are unless they are to give the labels."""
    written, names = table.cells, table.cells.keys()
    if table.format.startswith("fastText"):
        return _without(_labelled_by(table, "label"), "label", "fastText", known)
    if "annotations" in names and any(name.startswith("data.") for name in names):
        return _without(_labelled_by(table, "annotations"), r"(?!id$|data\.).*", "Label Studio", known)
    if names >= {"annotation_id", "lead_time"}:
        return _without(table, _STUDIO_FLAT, "Label Studio", known)
    if "_input_hash" in names:
        if "answer" in names:
            table = _prodigy(table)
            kept = {name: cells for name, cells in written.items() if name in known and name != label_column}
            table = replace(table, cells=table.cells | kept)
        return _without(table, _PRODIGY, "Prodigy", known)
    return table


def _prodigy(table: Table) -> Table:
    """A label counts only if it was accepted. With one label on offer, the answer itself is the class."""
    cells = dict(table.cells)
    answer = as_text(cells["answer"])
    offered = [name for name in ("accept", "label") if name in cells]
    for name in offered:
        cells[name] = as_text(cells[name]).set(answer.ne_missing("accept"), None)
    cells["answer"] = answer.replace("ignore", None)
    choices = [name for name in offered if name == "accept" or table.cells[name].drop_nulls().n_unique() > 1]
    table = replace(table, cells=cells)
    return _labelled_by(table, choices[0] if choices else "answer") if offered else table


def _labelled_by(table: Table, name: str) -> Table:
    if holds_labels(table.cells[name]):
        return replace(table, roles=table.roles | {name: "label"})
    note = f"Took no known labels from {name!r}, which does not give each item one class."
    return replace(table, notes=[*table.notes, note])


def _without(table: Table, pattern: str, tool: str, known: Collection[str]) -> Table:
    wanted = set(map(fold, [*known, *table.roles]))
    unwanted = [name for name in table.cells if re.fullmatch(pattern, name) and fold(name) not in wanted]
    cells = {name: column for name, column in table.cells.items() if name not in unwanted}
    notes = [f"Left out {tool}'s bookkeeping: {listing(unwanted)}."] if unwanted else []
    return replace(table, cells=cells, notes=table.notes + notes)
