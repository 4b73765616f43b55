"""An upload to items and features, and a later file to the same features."""

import zipfile
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from stopwise.contract.datasets import ReadOptions, Report
from stopwise.core.pool import Features, Pool
from stopwise.errors import InvalidInput
from stopwise.features.prepared import Context, Encoder, Prepared
from stopwise.items import Items, Packed


def prepare(path: Path, filename: str, options: ReadOptions, context: Context | None = None) -> Prepared:
    if zipfile.is_zipfile(path):
        vision = import_module("stopwise.features.vision.prepare")
        prepared: Prepared = vision.prepare_images(path, options, context or Context())
        return prepared
    table = _read(path)
    ignored = [name for names in options.ignore_columns for name in names.split(",")]
    special = [name for name in [options.id_column, options.label_column, *ignored] if name]
    _require(table, special)
    columns: list[dict[str, Any]] = []
    for column in table.drop(special):
        numbers = column.cast(pl.Float32, strict=False)
        if numbers.null_count() > column.null_count():
            columns.append(
                {"name": column.name, "levels": column.drop_nulls().unique().sort()[:64].to_list()}
            )
        elif column.n_unique() > 1:
            columns.append({"name": column.name, "fill": numbers.median(), "gaps": numbers.has_nulls()})
    if not columns:
        raise InvalidInput("no_usable_column", "The file has no column to learn from.")
    encoder = Encoder({"kind": "table", "id_column": options.id_column, "columns": columns})
    ids, features = _encode(table, encoder)
    if len(set(ids)) < len(ids):
        raise InvalidInput("repeated_id", f"Column {options.id_column!r} repeats an id.")
    first = table.with_row_index("\0").select(pl.col("\0").min().over([c["name"] for c in columns]))
    twins = first.to_series().cast(pl.Int64).to_numpy()
    labels = table[options.label_column].to_list() if options.label_column else [None] * len(table)
    names = sorted({label for label in labels if label})
    given = np.array([names.index(label) if label else -1 for label in labels])
    shown = table.drop(options.label_column or [])
    contents = Packed.of(shown.write_ndjson().encode().splitlines())
    order = np.argsort(np.array([i.encode() for i in ids]))
    items = Items(Packed.of(i.encode() for i in ids), order, twins, contents, Packed.of([]))
    report = Report(
        duplicates=int((twins != np.arange(len(twins))).sum()), labels={n: labels.count(n) for n in names}
    )
    return Prepared("table", items, Pool(features, twins, given, names), encoder, report)


def encode(
    path: Path, filename: str, encoder: Encoder, context: Context | None = None
) -> tuple[list[str], Features]:
    if encoder.recipe["kind"] == "image":
        vision = import_module("stopwise.features.vision.prepare")
        found: tuple[list[str], Features] = vision.encode_images(
            path, filename, encoder, context or Context()
        )
        return found
    return _encode(_read(path), encoder)


def _read(path: Path) -> pl.DataFrame:
    data = path.read_bytes()
    try:
        if data.startswith(b"{"):
            table = pl.read_ndjson(data, infer_schema_length=None).cast(pl.String)
        else:
            table = pl.read_csv(data, infer_schema=False)
    except pl.exceptions.PolarsError as error:
        raise InvalidInput("unreadable_file", f"The file is not a table: {error}") from error
    if table.is_empty():
        raise InvalidInput("no_rows", "The file has no data rows.")
    return table


def _require(table: pl.DataFrame, names: list[str]) -> None:
    for name in names:
        if name not in table.columns:
            raise InvalidInput("unknown_column", f"No column {name!r}. Choose from: {table.columns}.")


def _encode(table: pl.DataFrame, encoder: Encoder) -> tuple[list[str], Features]:
    recipe, parts = encoder.recipe, []
    _require(table, [column["name"] for column in recipe["columns"]])
    for column in recipe["columns"]:
        cells = table[column["name"]]
        if "levels" in column:
            parts += [cells.eq_missing(level) for level in column["levels"]]
        else:
            numbers = cells.cast(pl.Float32, strict=False)
            parts += [numbers.fill_null(column["fill"])] + [numbers.is_null()] * column["gaps"]
    matrix = np.nan_to_num(np.column_stack([part.to_numpy() for part in parts]).astype(np.float32))
    ids = table[recipe["id_column"]] if recipe["id_column"] in table.columns else range(len(table))
    return [str(i) for i in ids], Features(matrix)
