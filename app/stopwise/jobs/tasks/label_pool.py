"""A label for every item, which an export then streams."""

from typing import Any

from stopwise.core.predictions import label_pool
from stopwise.jobs.workbench import Workbench


def run(bench: Workbench, task_id: str) -> dict[str, Any]:
    arrays = label_pool(bench.pool, bench.ledger, bench.train())
    return {"classes": bench.ledger.spec.classes, "arrays": bench.site.blobs.put_arrays(task_id, arrays)}
