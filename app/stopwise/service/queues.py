"""Making, changing and deleting queues."""

import math
import time
from uuid import uuid4

from sqlalchemy import delete, select

from stopwise import methods
from stopwise.contract.queues import ImportResult, LabelImport, QueueChange
from stopwise.contract.spec import DatasetGoal, QueueSpec
from stopwise.core import edits
from stopwise.core.board import Board
from stopwise.core.events import Changed
from stopwise.errors import Conflict, InvalidInput
from stopwise.service.datasets import require_ready
from stopwise.service.desk import Desk
from stopwise.store import agenda, log
from stopwise.store.database import insert
from stopwise.store.prepared import Manifest
from stopwise.store.site import Site
from stopwise.store.tables import queues


def check_methods(spec: QueueSpec) -> None:
    methods.check("learners", spec.learner)
    methods.check("sampling", spec.sampling)
    methods.check("stopping", spec.stopping)


def create(site: Site, name: str, spec: QueueSpec) -> bool:
    """False if the same queue exists already."""
    queue_id, now = uuid4().hex, time.time()
    with site.database.write() as connection:
        dataset_id, dataset = require_ready(connection, spec.dataset)
        row = {
            "id": queue_id,
            "name": name,
            "dataset_id": dataset_id,
            "spec": spec.model_dump(),
            "created_at": now,
        }
        if_new = insert(connection, queues).values(row).on_conflict_do_nothing()
        if not connection.scalar(if_new.returning(queues.c.id)):
            stored = connection.scalar(select(queues.c.spec).where(queues.c.name == name))
            if stored is None or QueueSpec.model_validate(stored) != spec:
                raise Conflict(
                    "queue_exists",
                    f"A queue named {name!r} exists with other settings. PATCH it or use a new name.",
                )
            return False
        log.create(connection, queue_id)
        manifest = Manifest.of(connection, dataset_id)
        methods.check_features(spec.learner, "regions" in manifest.extras)
        _require_room_for_error(spec, dataset.items or 0)
        if found := _classes_from_file(spec, manifest):
            log.append(connection, queue_id, [Changed(now, {"classes": [*spec.classes, *found]})])
        agenda.add(connection, "retrain", queue_id)
        agenda.add(connection, "assess", queue_id)
    site.wake("retrain")
    site.wake("assess")
    return True


def _require_room_for_error(spec: QueueSpec, items: int) -> None:
    if isinstance(spec.goal, DatasetGoal) and not spec.goal.allowed_errors(items):
        raise InvalidInput(
            "pool_too_small",
            f"A max_error of {spec.goal.max_error:g} allows no mistake among {items} items, so people would "
            f"label them all. Use a max_error of at least {math.ceil(1e4 / items) / 1e4:g} or at least "
            f'{math.ceil(1 / spec.goal.max_error)} items, or label everything with "stopping": "never".',
        )


def _classes_from_file(spec: QueueSpec, manifest: Manifest) -> list[str]:
    try:
        return edits.new_classes(spec, manifest.given_names)
    except InvalidInput as error:
        raise InvalidInput(error.code, f"In the data set's label column: {error}") from None


def change(desk: Desk, wanted: QueueChange) -> None:
    settings = wanted.model_dump(exclude_unset=True, exclude={"paused"})
    if settings.keys() & {"gamma", "prices"}:
        settings = {"gamma": None, "prices": None} | settings

    def command(board: Board) -> None:
        edits.change(board, settings, time.time())
        if wanted.paused is not None:
            edits.pause(board, wanted.paused, time.time())

    desk.write(command)


def import_labels(desk: Desk, request: LabelImport) -> ImportResult:
    labels: dict[int, str] = {}
    for row, known in enumerate(request.labels):
        try:
            if labels.setdefault(desk.find(known.item), known.label) != known.label:
                raise InvalidInput("conflicting_labels", "This item, or one identical to it, has two labels.")
        except InvalidInput as error:
            raise InvalidInput(error.code, f"labels.{row}: {error}") from None
    imported = desk.write(lambda board: edits.import_labels(board, labels, time.time()))
    return ImportResult(imported=imported, unchanged=len(request.labels) - imported)


def remove(desk: Desk) -> None:
    with desk.site.database.write() as connection:
        connection.execute(delete(queues).where(queues.c.id == desk.id))
        agenda.remove(connection, [desk.id])
