"""The model of every label so far, or that of an audit or a certificate, as a zip."""

from typing import Any

from stopwise.contract.figures import AuditedClass
from stopwise.core.machines.taught import Taught
from stopwise.errors import Conflict, NotFound
from stopwise.exports.model import copy_model
from stopwise.goals.audits import CONFIDENCE, findings
from stopwise.server.jobs.context import TrainingContext
from stopwise.server.jobs.models import model_writer
from stopwise.server.jobs.tasks._download import publish
from stopwise.server.store import tasks


def run(context: TrainingContext, task_id: str, task: tasks.Model) -> dict[str, Any]:
    state, key = context.state, None
    news: dict[str, Any] = {}
    audited: list[AuditedClass] = []
    if task.certificate:
        key = state.certificates[task.certificate - 1].model
    elif task.audit and (record := state.audits[task.audit - 1]) is not state.audit:
        key, measured = record.sample.model, findings(record, 0.9)
        audited = measured.per_class or []
        news["audit"] = findings(record, CONFIDENCE).model_dump(mode="json")
        if measured.error is not None:
            news["expected_error"] = {"mean": measured.error, "low": measured.low, "high": measured.high}
    elif not len(context.train().items) and not isinstance(context.train().model, Taught):
        raise Conflict("no_model", "The queue has no named label yet, so it has no model. Label some items.")
    else:
        return publish(context.app, task_id, model_writer(context))
    if not key:
        raise NotFound("no_model", "No model was kept with it. Releases before 0.2 kept none.")
    path = context.app.blobs.path(key)
    return publish(context.app, task_id, lambda file: copy_model(path, file, news, audited))
