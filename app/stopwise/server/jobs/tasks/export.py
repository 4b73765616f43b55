"""A row for every item, as a file."""

from typing import Any

from sqlalchemy import select

from stopwise.contract.results import ExportFormat
from stopwise.exports.formats import WRITERS
from stopwise.exports.originals import Originals
from stopwise.exports.predictor import PoolLabels
from stopwise.exports.rows import Rows
from stopwise.server.jobs.context import TrainingContext
from stopwise.server.jobs.tasks._download import publish
from stopwise.server.store.tables import additions, queues


def run(context: TrainingContext, task_id: str, format: ExportFormat, columns: bool) -> dict[str, Any]:
    labels = PoolLabels(context.pool, context.state, context.train())
    items = context.manifest.open_items(context.app.blobs)
    originals = Originals(items.cells, is_one_file=not _has_grown(context)) if columns else None
    rows = Rows(items, labels, context.state.spec.classes, originals)
    return publish(context.app, task_id, lambda file: WRITERS[format](rows, file))


def _has_grown(context: TrainingContext) -> bool:
    ours = additions.c.dataset_id == queues.c.dataset_id, queues.c.id == context.id
    with context.app.database.read() as connection:
        return (
            connection.scalar(select(additions.c.id).where(*ours, additions.c.added > 0).limit(1)) is not None
        )
