"""Start an audit of the present model, or report on the one that stands."""

import time
from typing import Any

from stopwise.certification import audit
from stopwise.errors import Conflict, NotFound
from stopwise.jobs.workbench import Workbench
from stopwise.store import agenda, log


def run(bench: Workbench, task_id: str, confidence: float, labels: int | None = None) -> dict[str, Any]:
    ledger = bench.ledger
    if labels and not ledger.audit:
        _start(bench, labels)
    if not ledger.audit:
        raise NotFound("no_audit", "The present model has no audit. POST here to start one.")
    if labels not in (None, len(ledger.held_out)):
        # Going on until the interval looks good would make it a lie.
        raise Conflict(
            "audit_exists", f"This model has an audit of {len(ledger.held_out)} labels, which is final."
        )
    return audit.findings(ledger, ledger.audit, confidence).model_dump()


def _start(bench: Workbench, labels: int) -> None:
    ledger, training = bench.ledger, bench.train()
    trained_at = (ledger.edition, ledger.changes)
    with bench.site.database.write() as connection:
        log.advance(connection, bench.id)
        log.catch_up(connection, bench.id, ledger)
        if (ledger.edition, ledger.changes) != trained_at:
            raise Conflict(
                "still_labelling", "Labels are still coming in. Start the audit when they have stopped."
            )
        log.append(connection, bench.id, [audit.draw(ledger, training, bench.sampler, labels, time.time())])
        agenda.request(connection, ["retrain", "assess"], bench.id)
    bench.site.wake("retrain")
    bench.site.wake("assess")
    bench.catch_up()
