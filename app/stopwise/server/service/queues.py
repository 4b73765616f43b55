"""Making, changing and deleting queues."""

import time
from uuid import uuid4

from stopwise.contract.goals import changed_goal
from stopwise.contract.queues import QueueChange
from stopwise.contract.spec import QueueSpec
from stopwise.core import methods
from stopwise.errors import Conflict, InvalidInput
from stopwise.goals import goal_of
from stopwise.queues import commands
from stopwise.queues.classes import check_descriptions
from stopwise.queues.dispatch import Dispatcher
from stopwise.queues.events import Changed
from stopwise.server.service import known_labels
from stopwise.server.service.datasets import require_ready
from stopwise.server.service.session import QueueSession
from stopwise.server.store import log, queues
from stopwise.server.store.context import AppContext
from stopwise.server.store.manifest import Manifest


def check_methods(spec: QueueSpec) -> None:
    methods.check("learners", spec.learner)
    methods.check("sampling", spec.sampling)
    methods.check("stopping", spec.stopping)


def create(app: AppContext, name: str, spec: QueueSpec) -> bool:
    """False if the same queue exists already."""
    queue_id, now = uuid4().hex, time.time()
    with app.database.write() as connection:
        upload = require_ready(connection, spec.dataset)
        dataset = upload.dataset
        assert dataset.report
        spec = known_labels.with_classes(spec, dataset.report)
        if fault := spec.metric_fault():
            raise InvalidInput("invalid_request", f"{fault}.")
        if not queues.create(connection, queue_id, name, upload.id, spec.model_dump()):
            taken = queues.find(connection, name=name)
            if not taken or log.first_settings(connection, taken[0].id).model_dump() != spec.model_dump():
                raise Conflict(
                    "queue_exists",
                    f"A queue named {name!r} exists with other settings. PATCH it or use a new name.",
                )
            return False
        methods.check_needs(methods.needs(spec.learner), Manifest.read(upload.manifest).extras)
        if not spec.force:
            known_labels.refuse_answer_columns(spec, dataset.report)
        found = known_labels.further_classes(spec, dataset.report)
        known_labels.check_suggestions(spec, dataset.report, [*spec.classes, *found])
        check_descriptions(spec.changed({"classes": [*spec.classes, *found]}))
        goal_of(spec).check(spec.changed({"classes": [*spec.classes, *found]}), dataset.items or 0)
        if found:
            log.append(connection, queue_id, [Changed(now, {"classes": [*spec.classes, *found]})])
    app.wake_queue_jobs()
    return True


def change(session: QueueSession, wanted: QueueChange) -> None:
    settings = wanted.model_dump(exclude_unset=True, exclude={"paused"})
    if settings.keys() & {"gamma", "prices"}:
        settings = {"gamma": None, "prices": None} | settings

    def command(dispatcher: Dispatcher) -> None:
        state, changes = dispatcher.state, dict(settings)
        if "goal" in settings:
            changes["goal"] = changed_goal(state.spec.goal, settings["goal"] or {})
            goal_of(state.spec).check(state.spec.changed(changes), state.known.size)
        commands.change(dispatcher, changes, time.time())
        if wanted.paused is not None:
            commands.pause(dispatcher, wanted.paused, time.time())

    session.write(command)


def remove(session: QueueSession) -> None:
    with session.app.database.write() as connection:
        queues.remove(connection, session.id)
    session.app.blobs.delete(session.id)
