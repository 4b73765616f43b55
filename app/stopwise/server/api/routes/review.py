from fastapi import APIRouter, Request

from stopwise.contract.results import AnnotatorList, Review
from stopwise.server.api.access import ViewerQueue, runtime_of
from stopwise.server.api.routes.history import Limit
from stopwise.server.service import review
from stopwise.server.store import tasks

router = APIRouter(prefix="/v1/queues/{queue}", tags=["results"])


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
def list_annotators(session: ViewerQueue) -> AnnotatorList:
    """Each annotator's counts, time per label and agreement."""
    return AnnotatorList(annotators=review.annotators(session))
