"""What the stop rule would say of the same labels at another gamma."""

from typing import Any

import msgspec

from stopwise.jobs.workbench import Workbench


def run(bench: Workbench, task_id: str, gamma: float) -> dict[str, Any]:
    spec = bench.ledger.spec.model_copy(update={"gamma": gamma, "prices": None})
    return {"assessment": msgspec.to_builtins(bench.new_assessor(spec).assess(bench.ledger))}
