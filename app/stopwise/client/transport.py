"""Requests with safe retries, and refusals as the errors of `stopwise.errors`."""

import io
import os
import random
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import httpx
import msgspec
from pydantic import BaseModel, ValidationError

from stopwise import errors
from stopwise.client.address import is_local
from stopwise.contract.base import NAME_PATTERN, NAME_RULE, Fault
from stopwise.intake.sources import as_file, plain

Shape = TypeVar("Shape", bound=BaseModel)
Result = TypeVar("Result")

_ERRORS = {
    401: errors.Unauthenticated,
    403: errors.Forbidden,
    404: errors.NotFound,
    409: errors.Conflict,
    413: errors.TooLarge,
}
_PASSING = {"unreachable", "database_unavailable", "bad_gateway"}
_JSON = {"Content-Type": "application/json"}
_FIRST_CONTACT_SECONDS = 2
_TIMEOUT = httpx.Timeout(60, connect=10)
# Training on a large pool, or embedding a large file, takes as long as it takes.
PATIENT = httpx.Timeout(60, connect=10, read=None)


class Transport:
    def __init__(self, url: httpx.URL, token: str, retry_seconds: float) -> None:
        self.http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {token}"},
            timeout=_TIMEOUT,
            trust_env=not is_local(url),
        )
        self.retry_seconds = retry_seconds
        self._has_answered = False

    def call(self, shape: type[Shape], method: str, path: str, body: Any = None, **options: Any) -> Shape:
        return self.retry(lambda: self.call_once(shape, method, path, body, **options))

    def call_once(
        self, shape: type[Shape], method: str, path: str, body: Any = None, **options: Any
    ) -> Shape:
        if body is not None:
            options |= {"content": msgspec.json.encode(body, enc_hook=plain), "headers": _JSON}
        response = self.send(method, path, **options)
        try:
            return shape.model_validate_json(response.content)
        except ValidationError as error:
            detail = f"{self.http.base_url} did not answer as this version of Stopwise does. Check the URL."
            raise errors.Unavailable("bad_reply", detail) from error

    def upload(
        self,
        shape: type[Shape],
        method: str,
        path: str,
        data: Any,
        progress: Callable[[float], object] = lambda done: None,
        form: dict[str, Any] | None = None,
    ) -> Shape:
        with as_file(data) as source, _Watched(source, progress) as file:
            return self.call(
                shape, method, path, data=form, files={"file": (source.name, file)}, timeout=PATIENT
            )

    def download(self, path: str, target: str | os.PathLike[str], **params: Any) -> Path:
        """The target is replaced only by a whole file."""
        target = Path(target).expanduser()
        if target.is_dir() or not os.access(target.parent, os.W_OK):
            raise errors.InvalidInput(
                "bad_path", f"Cannot write {target}. Name a file in a folder that exists."
            )
        draft = target.with_name(f".{uuid4().hex}.part")

        def attempt() -> None:
            with draft.open("wb") as file:
                self.stream(path, file.write, **params)

        try:
            self.retry(attempt)
            return draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def stream(self, path: str, write: Callable[[bytes], object], **params: Any) -> None:
        try:
            with self.http.stream("GET", path, params=params, timeout=PATIENT) as response:
                for part in self._checked(response).iter_bytes():
                    write(part)
        except httpx.TransportError as error:
            raise self._unreachable(error) from error

    def delete(self, path: str) -> None:
        attempts = 0

        def attempt() -> None:
            nonlocal attempts
            attempts += 1
            # The reply to an earlier attempt may be all that was lost.
            with suppress(*[errors.NotFound] * (attempts > 1)):
                self.send("DELETE", path)

        self.retry(attempt)

    def send(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            return self._checked(self.http.request(method, path, **options))
        except httpx.TransportError as error:
            raise self._unreachable(error) from error

    def retry(self, attempt: Callable[[], Result]) -> Result:
        """A service that has never answered is more likely at another address than restarting."""
        first_failure, pause = None, 0.05
        while True:
            try:
                return attempt()
            except errors.Unavailable as error:
                first_failure = first_failure or time.monotonic()
                limit = min(
                    self.retry_seconds, float("inf") if self._has_answered else _FIRST_CONTACT_SECONDS
                )
                if error.code not in _PASSING or time.monotonic() + pause > first_failure + limit:
                    raise
            time.sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, 2)

    def _checked(self, response: httpx.Response) -> httpx.Response:
        self._has_answered = True
        if response.is_success:
            return response
        status = response.status_code
        try:
            fault = Fault.model_validate_json(response.read())
        except ValidationError:
            detail = (
                f"{self.http.base_url} answered {status} {response.reason_phrase}, and not as Stopwise does."
            )
            fault = Fault(
                code="bad_gateway" if status in (429, 502, 503, 504) else "bad_reply", detail=detail
            )
        is_theirs = status >= 500 or fault.code in ("bad_gateway", "bad_reply")
        raise (errors.Unavailable if is_theirs else _ERRORS.get(status, errors.InvalidInput))(
            fault.code, fault.detail
        )

    def _unreachable(self, error: httpx.TransportError) -> errors.Unavailable:
        cause = str(error).rstrip(".") or type(error).__name__
        return errors.Unavailable(
            "unreachable", f"No reply from {self.http.base_url}: {cause}. Is `stopwise serve` running there?"
        )


def path_of(collection: str, name: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name):
        raise errors.InvalidInput("invalid_request", f"{name!r} is not a name. {NAME_RULE}.")
    return f"/v1/{collection}/{name}"


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


class _Watched(io.FileIO):
    """Reports the share of itself that has been read."""

    def __init__(self, path: Path, progress: Callable[[float], object]) -> None:
        super().__init__(path)
        self._size = path.stat().st_size
        self._progress = progress

    def read(self, size: int | None = -1, /) -> bytes:
        if part := super().read(size):
            self._progress(self.tell() / max(self._size, self.tell()))
        return part
