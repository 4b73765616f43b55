import time

from fastapi import APIRouter, Request, Response

from stopwise.api.access import (
    Admin,
    Anyone,
    Managed,
    PathName,
    Patience,
    Visible,
    Worked,
    caller_of,
    runtime_of,
)
from stopwise.api.routes.datasets import settled
from stopwise.contract.queues import (
    ClassMerge,
    ImportResult,
    LabelImport,
    NewClass,
    QueueChange,
    QueueList,
    QueueStatus,
)
from stopwise.contract.spec import QueueSpec
from stopwise.core import edits
from stopwise.service import queues, status

router = APIRouter(prefix="/v1/queues", tags=["queues"])

_DATASET_SECONDS = 20


@router.put("/{queue}", status_code=201, responses={200: {"model": QueueStatus}})
async def create_queue(runtime: Admin, queue: PathName, spec: QueueSpec, response: Response) -> QueueStatus:
    """Make a label queue. The same body again gives 200; another body, 409.

    If the data set is still being prepared, this waits up to 20 seconds for it.
    """
    queues.check_methods(spec)
    await settled(runtime, spec.dataset, _DATASET_SECONDS)
    if not await runtime.run(queues.create, runtime.site, queue, spec):
        response.status_code = 200
    return await runtime.run(lambda: status.of(runtime.desks.get(queue)))


@router.get("")
def list_queues(request: Request, runtime: Anyone) -> QueueList:
    """The status of every queue that the token may see."""
    return QueueList(queues=status.of_all(runtime.desks, caller_of(request, "annotator", "viewer").queue))


@router.get("/{queue}")
async def get_queue(request: Request, desk: Visible, wait: Patience = 0) -> QueueStatus:
    """With `wait`, the reply is held until the model and the estimate have caught up."""
    runtime = runtime_of(request)
    if wait:
        await runtime.poll(lambda: desk.read(lambda board: board.is_fresh or None), wait)
    return await runtime.run(status.of, desk)


@router.patch("/{queue}")
def change_queue(desk: Managed, change: QueueChange) -> QueueStatus:
    """Change the price, the budget or the lag; pause or resume. A lower price can reopen a stopped queue."""
    queues.change(desk, change)
    return status.of(desk)


@router.delete("/{queue}", status_code=204)
def delete_queue(runtime: Admin, desk: Managed) -> None:
    """Delete the queue with all its labels."""
    queues.remove(desk)
    runtime.desks.forget(desk.name)


@router.post("/{queue}/imports")
def import_labels(desk: Managed, labels: LabelImport) -> ImportResult:
    """Add labels that are already known. They are free, only train, and never replace a human answer."""
    return queues.import_labels(desk, labels)


@router.post("/{queue}/classes")
def add_class(request: Request, desk: Worked, new: NewClass) -> QueueStatus:
    """Add a class. Annotators may do so only where the queue has `open_classes`."""
    if not desk.read(lambda board: board.ledger.spec.open_classes):
        caller_of(request)
    desk.write(lambda board: edits.declare_class(board, new.name, time.time()))
    return status.of(desk)


@router.post("/{queue}/merges")
def merge_classes(desk: Managed, merge: ClassMerge) -> QueueStatus:
    """Rename a class, or merge it into another. Its labels follow."""
    desk.write(lambda board: edits.merge_classes(board, merge.old, merge.new, time.time()))
    return status.of(desk)
