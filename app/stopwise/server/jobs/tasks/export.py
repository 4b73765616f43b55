"""A row for every item, as a file."""

from dataclasses import replace
from functools import partial
from typing import Any

from stopwise.core.engine import Engine
from stopwise.core.machines.pool_model import with_machines
from stopwise.exports.formats import WRITERS, write_csv
from stopwise.exports.labels import PoolLabels
from stopwise.exports.originals import Originals, identifiers
from stopwise.exports.predictor import Predictor
from stopwise.exports.probabilities import Layout
from stopwise.exports.rows import Rows
from stopwise.queues.state import QueueState
from stopwise.server.jobs.context import TrainingContext
from stopwise.server.jobs.tasks._download import publish
from stopwise.server.store import datasets, tasks
from stopwise.server.store.replica import Replica


def run(context: TrainingContext, task_id: str, task: tasks.Export) -> dict[str, Any]:
    app, state = context.app, context.state
    predictor = None if task.certificate else Predictor.of(with_machines(state, context.train()))
    if task.certificate:
        with app.database.read() as connection:
            state = Replica(
                connection, app.blobs, context.id, state.certificates[task.certificate - 1].log_length
            ).state
        predictor = _predictor_then(context, state) if task.probabilities else None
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
    layout: Layout = "nested" if task.format == "jsonl" else "flat"
    rows = Rows(
        items,
        labels,
        state.spec.classes,
        originals if originals.names else None,
        task.source,
        layout if task.probabilities else None,
    )
    write = partial(write_csv, escape=task.escape) if task.format == "csv" else WRITERS[task.format]
    return publish(app, task_id, lambda file: write(rows, file))


def _predictor_then(context: TrainingContext, state: QueueState) -> Predictor:
    """Of the items, labels and classes of an earlier state."""
    pool, size = context.pool, state.known.size
    pool = replace(pool, duplicates=pool.duplicates[:size], known=pool.known[:size])
    training = Engine(pool, state.spec, context.engine.goal).train(state)
    return Predictor(training.model, training.metric, None)
