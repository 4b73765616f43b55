"""A later table's rows as items of the data set."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from stopwise.contract.datasets import ReadOptions, Report
from stopwise.core.pool import Features, Pool
from stopwise.features import table_items
from stopwise.features.dataset import Context, Prepared
from stopwise.features.tables import encode_columns, with_folder_labels
from stopwise.intake.columns import Column
from stopwise.intake.files import read_table
from stopwise.intake.labels import read_labels
from stopwise.intake.schema import read_like, renamed_like
from stopwise.intake.suggestions import read_suggestions
from stopwise.intake.table import as_text


def prepare_added_rows(
    old: Prepared, path: Path, filename: str, first: ReadOptions, context: Context
) -> Prepared:
    """Columns that are not learned from may be absent, but not the id column. `first` are the data set's."""
    recipe, specs = old.encoder.recipe, old.encoder.recipe["columns"]
    label_column = next((column.name for column in old.report.columns if column.read_as == "label"), None)
    options = old.encoder.read_options.model_copy(update={"label_column": label_column})
    table = read_table(path, filename, options, [column.name for column in old.report.columns])
    table = renamed_like(table, specs)
    if first.folder_labels and table.ids is not None:
        table = with_folder_labels(table, required=False)
    id_column = recipe["id_column"] and table.find(recipe["id_column"], "which holds the ids")
    ids = table_items.read_ids(table, id_column, start=len(old.items))
    if id_column:
        table_items.check_distinct(table, id_column, ids)

    suggestions, suggestion_places = read_suggestions(table, first, old.pool.suggestions)
    learned = {column.name: column for column in read_like(table, specs, recipe["habits"], options)}
    features = (
        encode_columns(list(learned.values()), old.encoder, context) if specs else Features.blank(len(table))
    )
    cells = {c.name: table.cells[found] for c in old.report.columns if (found := table.match(c.name))}
    table = replace(table, cells=cells, lines=None)
    columns = [
        learned.get(known.name) or Column(known.name, known.read_as, as_text(cells[known.name]))
        for known in old.report.columns
        if known.name in cells
    ]
    labels = read_labels(
        table, label_column if label_column in cells else None, first.no_label, old.pool.known_names
    )
    duplicates = table_items.find_duplicates(table, columns) if specs else np.arange(len(table))
    items = table_items.pack_items(table, columns, ids, duplicates, like=old.items.cells)
    pool = Pool(features, duplicates, labels.codes, labels.names, suggestions)
    report = Report(label_places=labels.places, suggestion_places=suggestion_places)
    return Prepared(old.kind, items, pool, old.encoder, report)
