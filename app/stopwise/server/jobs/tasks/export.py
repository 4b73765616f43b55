"""A row for every item, as a file."""

from functools import partial
from typing import Any

from stopwise.exports.formats import WRITERS, write_csv
from stopwise.exports.labels import PoolLabels
from stopwise.exports.originals import Originals, identifiers
from stopwise.exports.predictor import Predictor
from stopwise.exports.rows import Rows
from stopwise.server.jobs.context import TrainingContext
from stopwise.server.jobs.tasks._download import publish
from stopwise.server.store import datasets, tasks
from stopwise.server.store.replica import Replica


def run(context: TrainingContext, task_id: str, task: tasks.Export) -> dict[str, Any]:
    app, state = context.app, context.state
    predictor = None if task.certificate else Predictor.of(context.train())
    if task.certificate:
        with app.database.read() as connection:
            state = Replica(
                connection, app.blobs, context.id, state.certificates[task.certificate - 1].log_length
            ).state
    labels = PoolLabels(context.pool, state, predictor, context.engine.goal.final_predictions(state))
    items = context.manifest.open_items(app.blobs)
    with app.database.read() as connection:
        reports = [
            found.report for found in datasets.summaries(connection, state.spec.dataset) if found.report
        ]
    originals = Originals(
        items.cells,
        is_one_file=len(items) == state.first_size,
        only=None if task.columns else [name for report in reports for name in identifiers(report)],
        as_text=task.format == "csv",
    )
    rows = Rows(items, labels, state.spec.classes, originals if originals.names else None, task.source)
    write = partial(write_csv, escape=task.escape) if task.format == "csv" else WRITERS[task.format]
    return publish(app, task_id, lambda file: write(rows, file))
