"""The known labels of images, from their folders or from a table that lists them."""

import numpy as np
import polars as pl

from stopwise.contract.datasets import ColumnReport, ReadOptions, Report
from stopwise.errors import InvalidInput
from stopwise.intake.folders import folder_labels
from stopwise.intake.image_sets import ImageSet
from stopwise.intake.labels import Labels, read_labels
from stopwise.intake.table import Table, as_text, listing


def known_labels(images: ImageSet, names: list[str], options: ReadOptions, *, first: bool) -> Labels:
    """For the images of these `names`. Only the `first` file of a data set must have labels."""
    wanted, rows = options.label_column, np.arange(len(names)) + 1
    if options.folder_labels:
        folders = pl.Series(folder_labels(names, required=first), dtype=pl.String)
        # A folder's name is a class whatever it is.
        return read_labels(
            Table({"folder": folders}, rows, "", row_noun="image"), "folder", options.no_label or [""]
        )
    if not wanted:
        return Labels(np.full(len(names), -1))
    if first and not images.tables:
        detail = "label_column needs a table, such as labels.csv, that names the images. Without one, "
        raise InvalidInput("bad_option", f"{detail}folder_labels takes labels from the names of the folders.")
    if first and not any(table.match(wanted) for table, _ in images.tables):
        images.tables[0][0].find(wanted, "label_column")
    found: dict[str, tuple[str | None, int]] = {}
    for table, row_of in images.tables:
        if column := table.match(wanted):
            cells = as_text(table.cells[column]).to_list()
            found |= {name: (cells[row], table.rows[row]) for name, row in row_of.items()}
    values, numbers = zip(*(found.get(name, (None, 0)) for name in names), strict=True)
    table = Table({wanted: pl.Series(values, dtype=pl.String)}, np.array(numbers), "")
    return read_labels(table, wanted, options.no_label)


def described(images: ImageSet, options: ReadOptions, labels: Labels) -> Report:
    columns, notes = {}, []
    for table, row_of in images.tables:
        label_column = options.label_column and table.match(options.label_column)
        for name, cells in table.cells.items():
            kind = "label" if name == label_column else "ignored"
            columns[name] = ColumnReport(name=name, read_as=kind, learned=False, gaps=cells.null_count())
        if unused := len(table) - len(row_of):
            notes.append(f"Rows of {table.format} that name no image of the upload: {unused:,}.")
        notes += table.notes
    if columns and not labels.names:
        notes.append(
            f"To take known labels from the images' table, set label_column. It has: {listing(columns)}."
        )
    return Report(
        columns=list(columns.values()),
        notes=notes + labels.notes,
        labels=labels.counts,
        label_places=labels.places,
    )
