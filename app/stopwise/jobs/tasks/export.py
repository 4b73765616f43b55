"""A row for every item, as a file."""

from typing import Any

from sqlalchemy import select

from stopwise.contract.results import ExportFormat
from stopwise.core.predictions import PoolLabels
from stopwise.exports.formats import WRITERS
from stopwise.exports.originals import Originals
from stopwise.exports.rows import Rows
from stopwise.jobs.tasks._download import publish
from stopwise.jobs.workbench import Workbench
from stopwise.store.tables import additions, queues


def run(bench: Workbench, task_id: str, format: ExportFormat, columns: bool) -> dict[str, Any]:
    labels = PoolLabels(bench.pool, bench.ledger, bench.train())
    items = bench.manifest.open_items(bench.site.blobs)
    originals = Originals(items.cells, is_one_file=not _has_grown(bench)) if columns else None
    rows = Rows(items, labels, bench.ledger.spec.classes, originals)
    return publish(bench.site, task_id, lambda file: WRITERS[format](rows, file))


def _has_grown(bench: Workbench) -> bool:
    ours = additions.c.dataset_id == queues.c.dataset_id, queues.c.id == bench.id
    with bench.site.database.read() as connection:
        return (
            connection.scalar(select(additions.c.id).where(*ours, additions.c.added > 0).limit(1)) is not None
        )
