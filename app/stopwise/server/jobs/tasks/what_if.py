"""What the stop rule would say of the same labels at another gamma."""

from typing import Any

import msgspec

from stopwise.server.jobs.context import TrainingContext
from stopwise.server.store.tasks import WhatIf


def run(context: TrainingContext, task_id: str, task: WhatIf) -> dict[str, Any]:
    return {"assessment": msgspec.to_builtins(context.engine.what_if(context.state, task.gamma))}
