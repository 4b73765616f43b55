"""Puts the HTTP application together."""

from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI
from fastapi_offline import FastAPIOffline
from starlette.middleware.cors import CORSMiddleware

from stopwise.server.api import parameters, problems
from stopwise.server.api.gate import GUARDED, Gate
from stopwise.server.api.routes import routers
from stopwise.server.api.runtime import Runtime
from stopwise.server.service.tokens import admin_token
from stopwise.server.store.context import AppContext

_LOCAL_HOSTS = {"localhost", "127.0.0.1", "[::1]"}
_DESCRIPTION = """
Stopwise picks which item to label next, and says when more labels stop paying for themselves.

1. `PUT /v1/datasets/{name}` uploads the items.
2. `PUT /v1/queues/{queue}` names the classes and the price of a label.
3. `POST /v1/queues/{queue}/next?wait=10` gives a `query`, a `wait` or a `stop`.
4. `POST /v1/queues/{queue}/answers?wait=10` stores an answer and gives the next of those. Go on to `stop`.
5. `GET /v1/queues/{queue}/export` labels every item; `POST /v1/queues/{queue}/predict` labels new ones.

Send `Authorization: Bearer TOKEN` with everything under `/v1`. Except for making a token, every call is safe
to repeat after a lost reply. Errors are RFC 9457 problem documents.
"""


def create_api(app: AppContext, *, loopback_host: str | None) -> FastAPI:
    """`loopback_host` is the address served, if it is a loopback one; other Host headers are then refused."""
    api = FastAPIOffline(
        title="Stopwise",
        version=version("stopwise"),
        description=_DESCRIPTION,
        redoc_url=None,
        responses=problems.DOCUMENTED,
        dependencies=[Depends(parameters.refuse_unknown)],
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters={"validatorUrl": None},
    )
    api.state.runtime = runtime = Runtime(app)
    for router in routers():
        api.include_router(router)
    problems.install(api)
    _document_tokens(api)

    settings = app.settings
    hosts = set(_listed(settings.allowed_hosts.lower()))
    if hosts or loopback_host:
        hosts |= _LOCAL_HOSTS | {loopback_host or "localhost"}
    api.add_middleware(Gate, runtime=runtime, admin_token=admin_token(settings), hosts=hosts)
    if origins := _listed(settings.cors_origins):
        api.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["ETag"],
        )
    return api


def _listed(names: str) -> list[str]:
    return names.replace(",", " ").split()


def _document_tokens(api: FastAPI) -> None:
    """The gate checks tokens before FastAPI sees a request, so the OpenAPI document has to be told."""
    generate = api.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        for path, operations in document["paths"].items():
            for operation in operations.values():
                operation["security"] = [{"token": []}] if path.startswith(GUARDED) else []
        return document

    api.openapi = openapi  # type: ignore[method-assign]
