import time

from fastapi import APIRouter, Request, Response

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
from stopwise.queues import commands
from stopwise.server.api.access import (
    Admin,
    AdminQueue,
    AnnotatorQueue,
    Anyone,
    AnyQueue,
    PathName,
    Patience,
    caller_of,
    runtime_of,
    sees_all,
)
from stopwise.server.api.routes.datasets import settled
from stopwise.server.service import imports, queues, status

router = APIRouter(prefix="/v1/queues", tags=["queues"])

_DATASET_SECONDS = 20


@router.put("/{queue}", status_code=201, responses={200: {"model": QueueStatus}})
async def create_queue(runtime: Admin, queue: PathName, spec: QueueSpec, response: Response) -> QueueStatus:
    """Make a label queue. The same body again gives 200; another body, 409.

    If the data set is still being prepared, this waits up to 20 seconds for it.
    """
    queues.check_methods(spec)
    await settled(runtime, spec.dataset, _DATASET_SECONDS)
    if not await runtime.run(queues.create, runtime.app, queue, spec):
        response.status_code = 200
    return await runtime.run(lambda: status.of(runtime.sessions.get(queue)))


@router.get("")
def list_queues(request: Request, runtime: Anyone) -> QueueList:
    """The status of every queue that the token may see."""
    only = caller_of(request, "annotator", "viewer").queue
    return QueueList(queues=status.of_all(runtime.sessions, only, sees_all=sees_all(request)))


@router.get("/{queue}")
async def get_queue(request: Request, session: AnyQueue, wait: Patience = 0) -> QueueStatus:
    """With `wait`, the reply is held until the model and the estimate have caught up."""
    runtime = runtime_of(request)
    if wait:
        await runtime.fresh(session, wait)
    return await runtime.run(status.of, session, sees_all=sees_all(request))


@router.patch("/{queue}")
def change_queue(session: AdminQueue, change: QueueChange) -> QueueStatus:
    """Change the price, the budget or the lag; pause or resume. A lower price can reopen a stopped queue."""
    queues.change(session, change)
    return status.of(session)


@router.delete("/{queue}", status_code=204)
def delete_queue(runtime: Admin, session: AdminQueue) -> None:
    """Delete the queue with all its labels."""
    queues.remove(session)
    runtime.sessions.forget(session.name)


@router.post("/{queue}/imports")
def import_labels(session: AdminQueue, labels: LabelImport) -> ImportResult:
    """Add labels that are already known. They are free, only train, and never replace a human answer."""
    return imports.import_labels(session, labels)


@router.post("/{queue}/classes")
def add_class(request: Request, session: AnnotatorQueue, new: NewClass) -> QueueStatus:
    """Add a class. Annotators may do so only where the queue has `open_classes`."""
    if not session.read(lambda dispatcher: dispatcher.state.spec.open_classes):
        caller_of(request)
    session.write(
        lambda dispatcher: commands.declare_class(dispatcher, new.name, time.time(), force=new.force)
    )
    return status.of(session, sees_all=sees_all(request))


@router.post("/{queue}/merges")
def merge_classes(session: AdminQueue, merge: ClassMerge) -> QueueStatus:
    """Rename a class, or merge it into another. Its labels follow."""
    session.write(
        lambda dispatcher: commands.merge_classes(
            dispatcher, merge.old, merge.new, time.time(), force=merge.force
        )
    )
    return status.of(session)
