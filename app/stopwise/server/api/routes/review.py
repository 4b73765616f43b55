from fastapi import APIRouter, Request

from stopwise.contract.results import AnnotatorList, Disagreements, Review
from stopwise.server.api.access import ViewerQueue, runtime_of
from stopwise.server.api.routes.history import Limit
from stopwise.server.api.runtime import Runtime
from stopwise.server.service import people, review
from stopwise.server.service.session import QueueSession
from stopwise.server.store import tasks

router = APIRouter(prefix="/v1/queues/{queue}", tags=["results"])

_CATCH_UP_SECONDS = 3


@router.get("/review")
async def list_suspects(request: Request, session: ViewerQueue, limit: Limit = 50) -> Review:
    """The human and imported labels most likely to be wrong.

    To confirm or correct one, send an ordinary answer with its `revision`. It then leaves the list.
    """
    runtime = runtime_of(request)
    return await runtime.run(
        review.suspects, session, await runtime.ask_worker(session, tasks.Review()), limit
    )


@router.get("/annotators")
async def list_annotators(request: Request, session: ViewerQueue) -> AnnotatorList:
    """Each annotator's counts, accuracy, spend and agreement, and why the queue has stopped asking them."""
    runtime = await _weighed(request, session)
    return AnnotatorList(annotators=await runtime.run(people.annotators, session))


@router.get("/disagreements")
async def list_disagreements(request: Request, session: ViewerQueue, limit: Limit = 50) -> Disagreements:
    """Items whose answers differ and that nobody has settled. To settle one, answer it with `settles`."""
    return await (await _weighed(request, session)).run(people.disagreements, session, limit)


async def _weighed(request: Request, session: QueueSession) -> Runtime:
    """Gives a worker a moment to take in the newest votes."""
    runtime = runtime_of(request)
    if await runtime.run(people.needs_weighing, session):
        await runtime.fresh(session, _CATCH_UP_SECONDS)
    return runtime
