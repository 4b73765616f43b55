from typing import Annotated

import msgspec
from fastapi import APIRouter, Path, Query, Request, Response

from stopwise.contract.base import Amount, Count
from stopwise.contract.labelling import AnswerList, ItemState, Log
from stopwise.contract.queues import AssessmentList, FindList, Forecast
from stopwise.errors import InvalidInput, NotFound
from stopwise.queues.results import Assessment
from stopwise.server.api.access import AnyQueue, ViewerQueue, limited_to, runtime_of
from stopwise.server.service import forecast, history
from stopwise.server.store.tasks import WhatIf

router = APIRouter(prefix="/v1/queues/{queue}", tags=["history and forecasts"])

Limit = Annotated[int, Query(ge=1, le=10_000)]


@router.get("/answers")
def list_answers(
    request: Request, session: AnyQueue, annotator: str | None = None, offset: Count = 0, limit: Limit = 100
) -> AnswerList:
    """Current human answers, newest first. An annotator who is no reviewer sees only their own."""
    return history.answers(session, limited_to(request) or annotator, offset, limit)


@router.get("/items/{item:path}")
def get_item(request: Request, session: AnyQueue, item: str) -> ItemState:
    """An item with its current label and revision."""
    return history.item(session, item, limited_to(request))


@router.get("/pictures/{position}", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}})
def get_picture(session: AnyQueue, position: Annotated[int, Path(ge=0)]) -> Response:
    """The picture that an item's `image` names."""
    if position >= len(session.items.pictures):
        raise NotFound("unknown_picture", "There is no such picture. Use the path in an item's `image`.")
    return Response(
        session.items.pictures[position], media_type="image/jpeg", headers={"Cache-Control": "no-store"}
    )


@router.get("/log")
def get_log(session: ViewerQueue, after: Count = 0, limit: Limit = 1_000) -> Log:
    """The queue's events in order, from sequence number `after` + 1."""
    return Log(events=history.entries(session, after, limit))


@router.get("/assessments")
def list_assessments(session: ViewerQueue, limit: Limit = 200) -> AssessmentList:
    """The expected error as it was believed after each number of labels, thinned to `limit` points."""
    return AssessmentList(assessments=history.past_assessments(session, limit))


@router.get("/finds")
def list_finds(session: ViewerQueue) -> FindList:
    """When each of a search's finds came, in order."""
    return history.finds(session)


@router.get("/forecast")
async def get_forecast(request: Request, session: ViewerQueue, gamma: Amount | None = None) -> Forecast:
    """The learning curve as now believed. With `gamma`: what the same labels would mean at that price."""
    runtime = runtime_of(request)
    spec, assessment = await runtime.run(
        session.read, lambda dispatcher: (dispatcher.state.spec, dispatcher.current_assessment)
    )
    if gamma is not None and spec.goal.kind == "find":
        raise InvalidInput("invalid_request", "gamma has no say in a search. Change its goal's miss_cost.")
    if gamma is not None or assessment is None:
        gamma = spec.label_price if gamma is None else gamma
        outcome = await runtime.ask_worker(session, WhatIf(gamma))
        assessment = msgspec.convert(outcome["assessment"], Assessment)
    price, distinct = spec.label_price if gamma is None else gamma, session.manifest.distinct
    return await runtime.run(
        session.read, lambda dispatcher: forecast.of(dispatcher, distinct, assessment, price)
    )
