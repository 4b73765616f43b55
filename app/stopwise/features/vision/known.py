"""The known labels of images, from their folders or from a table that lists them."""

import numpy as np
import polars as pl

from stopwise.contract.datasets import ColumnReport, ReadOptions, Report
from stopwise.errors import InvalidInput
from stopwise.intake.folders import folder_labels
from stopwise.intake.image_sets import ImageSet
from stopwise.intake.items import HIDDEN
from stopwise.intake.labels import Labels, read_labels
from stopwise.intake.suggestions import read_suggestions
from stopwise.intake.table import Table, as_text, listing
from stopwise.queues.suggestions import Suggestions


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
    return read_labels(_listed(images, names, {"label_column": wanted}, first), wanted, options.no_label)


def suggested(
    images: ImageSet, names: list[str], options: ReadOptions, earlier: Suggestions | None
) -> tuple[Suggestions | None, dict[str, str]]:
    """What `read_suggestions` gives, for the images of these `names`."""
    if not options.suggestion_column:
        return None, {}
    if not earlier and not images.tables:
        detail = "suggestion_column needs a table, such as labels.csv, that names the images."
        raise InvalidInput("bad_option", detail)
    wanted = options.model_dump(include={"suggestion_column", "confidence_column"}, exclude_none=True)
    return read_suggestions(_listed(images, names, wanted, not earlier), options, earlier)


def _listed(images: ImageSet, names: list[str], columns: dict[str, str], required: bool) -> Table:
    """A row for each image, from the tables that name it. `columns` are by the option that asks for each."""
    cells, numbers = {}, dict[str, int]()
    for option, wanted in columns.items():
        if required and not any(table.match(wanted) for table, _ in images.tables):
            images.tables[0][0].find(wanted, option)
        found: dict[str, str | None] = {}
        for table, row_of in images.tables:
            if column := table.match(wanted):
                values = as_text(table.cells[column]).to_list()
                found |= {name: values[row] for name, row in row_of.items()}
                numbers |= {name: table.rows[row] for name, row in row_of.items()}
        cells[wanted] = pl.Series(list(map(found.get, names)), dtype=pl.String)
    return Table(cells, np.array([numbers.get(name, 0) for name in names]), "")


def described(images: ImageSet, options: ReadOptions, labels: Labels) -> Report:
    columns, notes = {}, []
    for table, row_of in images.tables:
        kinds = {table.match(name): kind for kind in HIDDEN if (name := getattr(options, f"{kind}_column"))}
        for name, cells in table.cells.items():
            kind = kinds.get(name, "ignored")
            columns[name] = ColumnReport(name=name, read_as=kind, learned=False, gaps=cells.null_count())
        if unused := len(table) - len(row_of):
            notes.append(f"Rows of {table.format} that name no image of the upload: {unused:,}.")
        notes += table.notes
    if columns and not labels.names and not options.suggestion_column:
        notes.append(
            f"To take known labels from the images' table, set label_column. It has: {listing(columns)}."
        )
    return Report(
        columns=list(columns.values()),
        notes=notes + labels.notes,
        labels=labels.counts,
        label_places=labels.places,
    )
