from fastapi import APIRouter, Request

from stopwise.api.access import Watched, runtime_of
from stopwise.api.routes.history import Limit
from stopwise.contract.results import AnnotatorList, Review
from stopwise.service import review

router = APIRouter(prefix="/v1/queues/{queue}", tags=["results"])


@router.get("/review")
async def list_suspects(request: Request, desk: Watched, limit: Limit = 50) -> Review:
    """The human labels most likely to be wrong.

    To confirm or correct one, send an ordinary answer with its `revision`. It then leaves the list.
    """
    runtime = runtime_of(request)
    return await runtime.run(review.suspects, desk, await runtime.ask_worker(desk, "review"), limit)


@router.get("/annotators")
def list_annotators(desk: Watched) -> AnnotatorList:
    """Each annotator's counts, time per label and agreement."""
    return AnnotatorList(annotators=review.annotators(desk))
