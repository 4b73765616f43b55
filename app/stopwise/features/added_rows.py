"""A later table's rows as items of the data set."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from stopwise.contract.datasets import ReadOptions, Report
from stopwise.core.pool import Pool
from stopwise.features import table_items
from stopwise.features.dataset import Context, Prepared
from stopwise.features.tables import encode_table
from stopwise.intake.columns import Column
from stopwise.intake.files import read_table
from stopwise.intake.schema import read_like
from stopwise.intake.table import as_text


def prepare_added_rows(old: Prepared, path: Path, filename: str, context: Context) -> Prepared:
    """Columns that are not learned from may be absent, but not the id column."""
    recipe, specs = old.encoder.recipe, old.encoder.recipe["columns"]
    _, features = encode_table(path, filename, old.encoder, context)
    options = ReadOptions(**recipe["reading"])
    table = read_table(path, filename, options, [column.name for column in old.report.columns])
    if recipe["id_column"]:
        id_column = table.find(recipe["id_column"], "which holds the ids")
        ids = table_items.read_ids(table, id_column)
        table_items.check_distinct(table, id_column, ids)
    else:
        ids = pl.Series(np.arange(len(table)) + len(old.items)).cast(pl.String)

    learned = {column.name: column for column in read_like(table, specs, recipe["habits"], options)}
    cells = {c.name: table.cells[found] for c in old.report.columns if (found := table.match(c.name))}
    table = replace(table, cells=cells)
    columns = [
        learned.get(known.name) or Column(known.name, known.read_as, as_text(cells[known.name]))
        for known in old.report.columns
        if known.name in cells
    ]
    given, names = table_items.read_labels(table, next((c for c in columns if c.kind == "label"), None))
    duplicates = table_items.find_duplicates(table, columns)
    items = table_items.pack_items(table, columns, ids, duplicates, like=old.items.cells)
    return Prepared(old.kind, items, Pool(features, duplicates, given, names), old.encoder, Report())
