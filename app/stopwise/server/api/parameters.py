"""A misspelt query parameter is refused, as a misspelt field is."""

from fastapi import Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Query

from stopwise.errors import InvalidInput

_ANYWHERE = {"wait"}
"""So that a client can send it with every call."""


async def refuse_unknown(request: Request) -> None:
    given = request.query_params.keys() - _ANYWHERE
    if not given or not request.scope["path"].startswith("/v1"):
        return
    fields = get_flat_params(request.scope["route"].dependant)
    known = [field.alias for field in fields if isinstance(field.field_info, Query)]
    if unknown := sorted(given.difference(known)):
        detail = (
            f"This route has no query parameter {unknown[0][:100]!r}. It takes {', '.join(known) or 'none'}."
        )
        raise InvalidInput("invalid_request", detail)
