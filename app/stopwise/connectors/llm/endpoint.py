"""Requests to a chat endpoint, within its rate limits."""

import logging
import math
import random
import re
import threading
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx
from pydantic import ValidationError

from stopwise.client.address import checked_token, is_local, parse_url
from stopwise.connectors.llm.completion import Completion
from stopwise.connectors.llm.question import Json
from stopwise.errors import InvalidInput, NotFound, Unauthenticated, Unavailable

logger = logging.getLogger(__name__)

_DEFAULTS = {"temperature": 0, "max_completion_tokens": 2_000, "logprobs": True, "top_logprobs": 20}
_OPTIONAL = {
    "logprob": ("logprobs", "top_logprobs"),
    "response_format|json_schema": ("response_format",),
    "temperature": ("temperature",),
    "max_completion_tokens": ("max_completion_tokens",),
}
"""Fields that some models refuse, by the words of the refusal."""
_ABOUT_THE_ITEM = re.compile(r"context.(length|size|window)|too (long|large)|content.(filter|policy)", re.I)


class ItemRefused(Exception):
    """The endpoint takes other items, but not this one."""


class Closed(Exception):
    """The request was not sent, as the connector is ending."""


class Endpoint:
    """Threads share one, so that a rate limit holds all of them back."""

    def __init__(
        self,
        url: str,
        model: str,
        key: str | None = None,
        *,
        fields: Json | None = None,
        per_minute: float = math.inf,
        retry_seconds: float = 600,
    ) -> None:
        base = parse_url(url)
        self.url = f"{str(base).rstrip('/').removesuffix('/chat/completions')}/chat/completions"
        self.fields = _DEFAULTS | {"model": model} | (fields or {})
        self._key = key and checked_token(key)
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {self._key}"} if key else {},
            timeout=httpx.Timeout(600, connect=10),
            trust_env=not is_local(base),
        )
        self._gap = 60 / per_minute
        self._retry_seconds = retry_seconds
        self._left_out: set[str] = set()
        self._has_answered = False
        self._next_start = 0.0
        self._lock = threading.Lock()
        self._closed = threading.Event()

    def close(self) -> None:
        """Send nothing more. Requests under way still get their replies."""
        self._closed.set()

    def complete(self, question: Json) -> Completion:
        failing_since, pause = math.inf, 0.5
        while True:
            self._wait_for_turn()
            body = question | self.fields
            body = {
                name: body[name] for name in body if body[name] is not None and name not in self._left_out
            }
            try:
                response = self._http.post(self.url, json=body)
            except httpx.RequestError as error:
                cause, asked = f"gave no reply ({self._safe(str(error)) or type(error).__name__})", None
                if isinstance(error, httpx.ConnectError) and not self._has_answered:
                    raise Unavailable("llm_unreachable", f"{self.url} {cause}. Check --endpoint.") from None
            else:
                if response.is_success:
                    return self._read(response)
                if self._leave_out(response, body):
                    continue
                cause, asked = self._passing_fault(response), _retry_after(response.headers)
            # A wait that a rate limit asks for is no failure.
            if not (asked and response.status_code == 429):
                failing_since = min(failing_since, time.monotonic())
            if time.monotonic() - failing_since >= self._retry_seconds:
                raise Unavailable("llm_failed", f"{self.url} keeps failing. It last {cause}.")
            seconds, pause = asked or pause * random.uniform(0.5, 1), min(2 * pause, 30)
            logger.warning("The endpoint %s. Trying again in %.1f s.", cause, seconds)
            with self._lock:
                self._next_start = max(self._next_start, time.monotonic() + seconds)

    def _wait_for_turn(self) -> None:
        left = 0.0
        while not self._closed.wait(min(left, 60)):
            with self._lock:
                if (left := self._next_start - time.monotonic()) <= 0:
                    self._next_start = time.monotonic() + self._gap
                    return
        raise Closed

    def _read(self, response: httpx.Response) -> Completion:
        try:
            completion = Completion.model_validate_json(response.content)
        except ValidationError:
            detail = f"{self.url} did not answer with a chat completion: {self._safe(response.text)}"
            raise Unavailable("llm_bad_reply", detail) from None
        self._has_answered = True
        return completion

    def _leave_out(self, response: httpx.Response, body: Json) -> bool:
        """True if the refusal names an optional field, which is then sent no more."""
        if response.status_code in (400, 403, 422):
            for words, fields in _OPTIONAL.items():
                if body.keys() & fields and re.search(words, _complaint(response)):
                    if not self._left_out.issuperset(fields):
                        self._left_out.update(fields)
                        logger.warning("The endpoint refuses %s, so it is left out.", fields[0])
                    return True
        return False

    def _passing_fault(self, response: httpx.Response) -> str:
        """Raises one that waiting does not mend."""
        status, complaint = response.status_code, _complaint(response)
        cause = f"answered {status}: {self._safe(complaint)}"
        if status in (401, 403):
            # The body is left out, as it may quote a part of the key.
            detail = f"{self.url} answered {status}. Set LLM_API_KEY to a key that may use this model."
            raise Unauthenticated("llm_refused", detail)
        if status == 402 or "insufficient_quota" in complaint:
            raise Unavailable("llm_quota", f"The account has no credit left. {self.url} {cause}")
        if status == 404:
            detail = f"Check --model, and --endpoint, which usually ends in /v1. {self.url} {cause}"
            raise NotFound("llm_not_found", detail)
        if status in (408, 409, 429) or (status >= 500 and status != 501):
            return cause
        if status == 413 or (
            status in (400, 422) and (self._has_answered or _ABOUT_THE_ITEM.search(complaint))
        ):
            raise ItemRefused(f"The endpoint {cause}")
        raise InvalidInput("llm_refused", f"{self.url} {cause}")

    def _safe(self, text: str) -> str:
        text = text.replace(self._key, "KEY") if self._key else text
        return "".join(c if c.isprintable() else " " for c in text[:300]).rstrip(". ")


def _complaint(response: httpx.Response) -> str:
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        error = response.json()["error"]
        return " ".join(str(error[part]) for part in ("message", "param", "code") if error.get(part))
    return response.text


def _retry_after(headers: httpx.Headers) -> float | None:
    """In seconds. The header holds those or a date."""
    given, seconds = headers.get("retry-after", ""), 0.0
    with suppress(ValueError):
        seconds = parsedate_to_datetime(given).timestamp() - time.time()
    with suppress(ValueError):
        seconds = float(given)
    with suppress(ValueError):
        seconds = float(headers.get("retry-after-ms", "")) / 1_000
    return seconds if 0 < seconds < math.inf else None
