"""Label Studio's HTTP interface, as far as the connector needs it."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import httpx

from stopwise.client.address import checked_token, is_local, parse_url
from stopwise.errors import InvalidInput, NotFound, Unauthenticated, Unavailable

Json = dict[str, Any]


class Studio:
    def __init__(self, url: str, token: str) -> None:
        self.url = parse_url(url)
        self._http = httpx.Client(base_url=self.url, timeout=60, trust_env=not is_local(self.url))
        self._token = checked_token(token)
        self._emails: dict[int, str] = {}
        # A personal access token is a JWT, which buys access tokens that last minutes.
        self._is_personal = self._token.count(".") == 2
        if not self._is_personal:
            self._http.headers["Authorization"] = f"Token {self._token}"

    def call(self, method: str, path: str, body: Any = None, **params: Any) -> Any:
        response = self._send(method, path, body, params)
        if response.status_code == 401 and self._is_personal:
            self._http.headers.pop("Authorization", None)
            access = self._read(self._send("POST", "token/refresh/", {"refresh": self._token}, {}))["access"]
            self._http.headers["Authorization"] = f"Bearer {access}"
            response = self._send(method, path, body, params)
        return self._read(response)

    def tasks(self, project: int, size: int) -> Iterator[list[Json]]:
        """Pages of tasks with their annotations, the most recently changed first."""
        for page in count(1):
            try:
                tasks = self.call("GET", f"projects/{project}/tasks/", page=page, page_size=size)
            except NotFound:  # Its way to say that the page is empty.
                return
            if not tasks:  # A short page need not be the last, since the server may cap the size.
                return
            yield tasks

    def email(self, user: int | None) -> str:
        if user and user not in self._emails:
            try:
                self._emails[user] = self.call("GET", f"users/{user}/")["email"]
            except NotFound:
                self._emails[user] = f"user {user}"
        return self._emails[user] if user else "unknown"

    def _send(self, method: str, path: str, body: Any, params: Json) -> httpx.Response:
        try:
            return self._http.request(method, f"/api/{path}", json=body, params=params)
        except httpx.TransportError as error:
            raise Unavailable(
                "studio_unreachable", f"No reply from Label Studio at {self.url}: {error}"
            ) from error

    def _read(self, response: httpx.Response) -> Any:
        status, asked = response.status_code, f"{response.request.method} {response.request.url.path}"
        if status in (401, 403):
            raise Unauthenticated(
                "studio_refused",
                "Label Studio refused the token. Make a personal access token in its Account & Settings.",
            )
        if status == 404:
            raise NotFound("studio_not_found", f"Label Studio at {self.url} has nothing for {asked}.")
        if status >= 500 or status in (408, 429):
            raise Unavailable("studio_failed", f"Label Studio answered {status} to {asked}.")
        if status == 204:
            return None
        if not response.headers.get("content-type", "").startswith("application/json"):
            raise InvalidInput("not_studio", f"{self.url} answered {status}, and not as Label Studio does.")
        if not response.is_success:
            cause = response.text.replace(self._token, "TOKEN")[:500]
            raise InvalidInput("studio_refused", f"Label Studio refused {asked}: {cause}")
        return response.json()
