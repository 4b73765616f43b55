"""What the stop rule would say of the same labels at another gamma."""

from typing import Any

import msgspec

from stopwise.server.jobs.context import TrainingContext


def run(context: TrainingContext, task_id: str, gamma: float) -> dict[str, Any]:
    spec = context.state.spec.model_copy(update={"gamma": gamma, "prices": None})
    return {"assessment": msgspec.to_builtins(context.new_assessor(spec).assess(context.state))}
