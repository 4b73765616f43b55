"""A row for every item, as a file."""

from dataclasses import replace
from functools import partial
from typing import Any

from stopwise.core.engine import Engine
from stopwise.core.machines.pool_model import with_machines
from stopwise.exports.answers import AnswerRows
from stopwise.exports.formats import WRITERS, write_csv
from stopwise.exports.labels import PoolLabels
from stopwise.exports.originals import Originals, identifiers
from stopwise.exports.predictor import Predictor
from stopwise.exports.probabilities import Layout
from stopwise.exports.rows import Rows
from stopwise.goals import goal_of
from stopwise.intake.items import Items
from stopwise.queues.state import QueueState
from stopwise.server.jobs.context import TrainingContext
from stopwise.server.jobs.tasks._download import publish
from stopwise.server.store import datasets, tasks
from stopwise.server.store.replica import Replica


def run(context: TrainingContext, task_id: str, task: tasks.Export) -> dict[str, Any]:
    items = context.manifest.open_items(context.app.blobs)
    rows = AnswerRows(items, context.state) if task.answers else _labels(context, items, task)
    write = partial(write_csv, escape=task.escape) if task.format == "csv" else WRITERS[task.format]
    return publish(context.app, task_id, lambda file: write(rows, file))


def _labels(context: TrainingContext, items: Items, task: tasks.Export) -> Rows:
    app, state = context.app, context.state
    engine = context.engine
    if task.certificate:
        with app.database.read() as connection:
            length = state.certificates[task.certificate - 1].log_length
            state = Replica(connection, app.blobs, context.id, length).state
        engine = _engine_then(context, state)
    unread, predictor = engine.goal.unread(state, partial(engine.train, state)), None
    if not task.certificate:
        predictor = Predictor.of(with_machines(state, engine.train(state)))
    elif task.probabilities:
        predictor = replace(Predictor.of(engine.train(state)), junk=None)
    final = (unread.codes, unread.confidence) if unread else engine.goal.final_predictions(state)
    labels = PoolLabels(context.pool, state, predictor, final, unread)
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
    return Rows(
        items,
        labels,
        state.spec.classes,
        originals if originals.names else None,
        task.source,
        layout if task.probabilities else None,
    )


def _engine_then(context: TrainingContext, state: QueueState) -> Engine:
    """For the items and settings of an earlier state."""
    pool, size = context.pool, state.known.size
    pool = replace(pool, duplicates=pool.duplicates[:size], known=pool.known[:size])
    return Engine(pool, state.spec, goal_of(state.spec))
