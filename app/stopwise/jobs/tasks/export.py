"""A row for every item, as a file."""

from typing import Any

from stopwise.contract.results import ExportFormat
from stopwise.core.predictions import PoolLabels
from stopwise.exports.formats import WRITERS
from stopwise.exports.rows import Rows
from stopwise.jobs.tasks._download import publish
from stopwise.jobs.workbench import Workbench


def run(bench: Workbench, task_id: str, format: ExportFormat, columns: bool) -> dict[str, Any]:
    labels = PoolLabels(bench.pool, bench.ledger, bench.train())
    rows = Rows(bench.manifest.open_items(bench.site.blobs), labels, bench.ledger.spec.classes, columns)
    return publish(bench.site, task_id, lambda file: WRITERS[format](rows, file))
