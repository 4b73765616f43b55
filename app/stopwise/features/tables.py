"""A table to items and features, and a later table to the same features."""

import re
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import polars as pl

from stopwise.contract.datasets import ColumnReport, Learned, ReadOptions, Report
from stopwise.core.pool import Features, Pool
from stopwise.errors import Conflict, InvalidInput, TooLarge
from stopwise.features import roles, table_items
from stopwise.features.columns import MOST_INDICATORS, fit, write
from stopwise.features.dataset import Context, Encoder, Prepared
from stopwise.features.text.encoding import (
    MOST_CHARACTERS,
    check_choice,
    encode_texts,
    fit_texts,
    text_features,
)
from stopwise.intake.columns import Column, read_columns
from stopwise.intake.files import read_table
from stopwise.intake.folders import folder_labels
from stopwise.intake.labels import read_labels
from stopwise.intake.schema import Spec, read_like, renamed_like
from stopwise.intake.suggestions import read_suggestions
from stopwise.intake.table import Table, quote

MAX_FEATURE_VALUES = 1_000_000_000
LARGEST = 1e30
"""Numbers are clipped here, which leaves room to add them up in float32."""
_INDICATOR_VALUES = 200_000_000
_TEXT_WIDTH = 512
_TYPED = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
"""Undoes a word processor's quotes and dashes."""
_LEARNED = get_args(Learned)
_NO_FEATURES = (
    "No column can be learned from, so there is no model for new items. People's answers can still be "
    "combined, and a machine's audited or certified."
)


def prepare_table(path: Path, filename: str, options: ReadOptions, context: Context) -> Prepared:
    check_choice(options)
    table = read_table(path, filename, options, roles.named_columns(options))
    if options.folder_labels:
        table = with_folder_labels(table, required=True)
    asked = roles.asked_roles(table, options)
    chosen = roles.with_defaults(table, asked)
    holder = {role: name for name, role in chosen.items()}
    ids = table_items.read_ids(table, holder.get("id"))
    if "id" in holder:
        table_items.check_distinct(table, holder["id"], ids)

    labels = read_labels(table, holder.get("label"), options.no_label)
    suggestions, suggestion_places = read_suggestions(table, options)
    columns, habits = read_columns(table, chosen, options)
    if labels.names:
        columns = [c if c.name in chosen else roles.unless_bookkeeping(c, labels.codes) for c in columns]
    columns, specs = _fit_columns(columns, len(table), options)
    # In order of name, so that the same table gives the same features however its columns are ordered.
    learned = sorted((column for column in columns if column.name in specs), key=_name_order)
    is_list = all(chosen.get(column.name) in ("id", "ignored") for column in columns)
    if not (learned or suggestions or is_list):
        found = ", ".join(f"{quote(column.name)} ({column.kind})" for column in columns[:20])
        detail = f"No column can be learned from: {found}. To insist on one, name it in number_columns, "
        detail += "category_columns or text_column. It must have two different values."
        raise InvalidInput("no_usable_column", detail)
    ordered = [specs[column.name] | {"lenient": asked.get(column.name) == "number"} for column in learned]

    texts = [column.name for column in learned if column.kind == "text"]
    named = [name for name in asked if asked[name] == "text"] or [n for n in chosen if chosen[n] == "text"]
    text_column = max(named or texts, key=lambda name: table.cells[name].estimated_size(), default=None)
    recipe = {
        "kind": "text" if text_column else "table",
        "reading": _lasting(options, table),
        "habits": habits,
        "id_column": holder.get("id"),
        "columns": ordered,
    }
    _check_size(ordered, len(table))
    encoder, embedded, text_notes = Encoder(recipe), None, list[str]()
    if texts:
        joined = _joined(learned)
        text_encoder, text_notes = fit_texts(joined, options)
        embedded = encode_texts(joined, text_encoder, context)
        encoder = Encoder(recipe | {"text": text_encoder.recipe}, text_encoder.arrays)

    duplicates = table_items.find_duplicates(table, columns) if learned else np.arange(len(table))
    report = Report(
        format=table.format,
        columns=[
            _describe(c, specs.get(c.name, {}), [] if c.name in asked else roles.possible_answers(table, c))
            for c in columns
        ],
        notes=[
            *table.notes,
            *labels.notes,
            *roles.unused_ids(table, chosen),
            *text_notes,
            *[_NO_FEATURES] * (not learned),
        ],
        duplicates=int(np.count_nonzero(duplicates != np.arange(len(duplicates)))),
        labels=labels.counts,
        label_places=labels.places,
        suggestions=suggestions.counts if suggestions else {},
        suggestion_places=suggestion_places,
    )
    features = _features(ordered, learned, embedded) if learned else Features.blank(len(table))
    features = replace(features, of_texts=text_features(encoder))
    pool = Pool(features, duplicates, labels.codes, labels.names, suggestions)
    items = table_items.pack_items(table, columns, ids, duplicates)
    return Prepared("text" if text_column else "table", items, pool, encoder, report, text_column)


def encode_table(path: Path, filename: str, encoder: Encoder, context: Context) -> tuple[list[str], Features]:
    recipe, specs = encoder.recipe, encoder.recipe["columns"]
    if not specs:
        raise Conflict("no_features", _NO_FEATURES)
    options = encoder.read_options
    known = [recipe["id_column"], *(spec["name"] for spec in specs)]
    table = renamed_like(read_table(path, filename, options, [name for name in known if name]), specs)
    ids = table_items.read_ids(table, recipe["id_column"] and table.match(recipe["id_column"]))
    return ids.to_list(), encode_columns(read_like(table, specs, recipe["habits"], options), encoder, context)


def encode_columns(columns: list[Column], encoder: Encoder, context: Context) -> Features:
    recipe, embedded = encoder.recipe, None
    _check_size(recipe["columns"], len(columns[0].values))
    if "text" in recipe:
        embedded = encode_texts(_joined(columns), Encoder(recipe["text"], encoder.arrays), context)
    return _features(recipe["columns"], columns, embedded)


def with_folder_labels(table: Table, *, required: bool) -> Table:
    if table.ids is None:
        detail = "folder_labels is for an archive of images or of text files. A table has label_column."
        raise InvalidInput("bad_option", detail)
    folders = pl.Series(folder_labels(table.ids.to_list(), required=required), dtype=pl.String)
    return replace(table, cells=table.cells | {"folder": folders}, roles=table.roles | {"folder": "label"})


def _lasting(options: ReadOptions, table: Table) -> dict[str, object]:
    """The options that later files need too, because a short file cannot show them."""
    legacy = None if (table.encoding or "utf").startswith("utf") else table.encoding
    return {
        "encoding": options.encoding or legacy,
        "separator": options.separator if options.separator in ("none", "space") else None,
        "header_row": 0 if options.header_row == 0 else None,
    }


def _fit_columns(
    columns: list[Column], rows: int, options: ReadOptions
) -> tuple[list[Column], dict[str, Spec]]:
    """The columns as they are finally used, and a spec for each that is learned from."""
    kinds = [column.kind for column in columns]
    sharing = rows * (kinds.count("category") + kinds.count("words"))
    indicators = min(MOST_INDICATORS, _INDICATOR_VALUES // max(sharing, 1))
    own_embeddings = "vector" in kinds and options.features == "auto" and not options.model
    used, specs = [], {}
    for column in columns:
        if column.kind in ("text", "words") and own_embeddings:
            column = replace(column, kind="ignored", note="The file's own embeddings stand for it.")
        elif column.kind in _LEARNED:
            spec = fit(column, indicators)
            if spec["width"] or column.kind == "text":
                specs[column.name] = spec
            else:
                column = replace(column, kind="identifier", note="Its values share no common word.")
        used.append(column)
    return used, specs


def _name_order(column: Column) -> str:
    """x2 comes before x10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), column.name.casefold())


def _describe(column: Column, spec: Spec, answers: list[str]) -> ColumnReport:
    values, notes = column.values, [column.note]
    if spec.get("offset"):
        notes.append(f"Counted from {spec['offset']!r}, to keep its last digits.")
    elif spec.get("reach", 0) > LARGEST:
        notes.append(f"Clipped at {LARGEST:g}.")
    if len(spec.get("levels", ())) > max(spec.get("indicators", 0), 2):
        notes.append(f"Its {spec['indicators']} commonest values have a feature each; the rest share one.")
    if column.kind == "text" and (long := (values.str.len_chars() > MOST_CHARACTERS).sum()):
        notes.append(f"Texts over {MOST_CHARACTERS:,} characters, whose end is not read: {long:,}.")
    gaps = values.null_count() if isinstance(values, pl.Series) else int(np.count_nonzero(np.isnan(values)))
    note = " ".join(filter(None, notes)) or None
    return ColumnReport(
        name=column.name, read_as=column.kind, learned=bool(spec), gaps=gaps, note=note, answers=answers
    )


def _check_size(specs: list[Spec], rows: int) -> None:
    width = sum(spec["width"] for spec in specs) + _TEXT_WIDTH * any(spec["kind"] == "text" for spec in specs)
    if rows * width > MAX_FEATURE_VALUES:
        detail = f"{rows:,} items of {width:,} features are over the limit of {MAX_FEATURE_VALUES:,} values."
        raise TooLarge("too_many_features", detail + " Upload a random sample.")


def _joined(columns: list[Column]) -> list[str]:
    """One text for each item. Short columns, such as titles, come first so that none is cut off."""
    parts = zip(*(column.values.to_list() for column in columns if column.kind == "text"), strict=True)
    return ["\n".join(sorted(filter(None, row), key=len)).translate(_TYPED) for row in parts]


def _features(specs: list[Spec], columns: list[Column], embedded: Features | None) -> Features:
    rows, width = len(columns[0].values), sum(spec["width"] for spec in specs)
    if not width and embedded is not None:
        return embedded
    parts = [part for spec, column in zip(specs, columns, strict=True) for part in write(spec, column.values)]
    matrix = np.empty((rows, width + (0 if embedded is None else embedded.matrix.shape[1])), np.float32)
    with np.errstate(over="ignore"):
        table_items.as_rows(parts, matrix[:, :width]).clip(-LARGEST, LARGEST, out=matrix[:, :width])
    if embedded is None:
        return Features(matrix)
    matrix[:, width:] = embedded.matrix
    return replace(embedded, matrix=matrix)
