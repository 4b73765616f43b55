"""A service's data sets, queues and tokens."""

import os
import warnings
from collections.abc import Callable, Iterable
from typing import Any, Literal, Self

from stopwise.client.address import DEFAULT_URL, checked_token, local_token, parse_url
from stopwise.client.queue import Queue
from stopwise.client.transport import Transport, given, path_of
from stopwise.contract.additions import Addition
from stopwise.contract.base import Reply
from stopwise.contract.datasets import Dataset, Stage
from stopwise.contract.queues import QueueList, QueueStatus
from stopwise.contract.tokens import Caller, NewToken, Role, Token, TokenList
from stopwise.errors import InvalidInput

Progress = Callable[[Literal["uploading"] | Stage, float], object]
"""Is told the stage and the share of it that is done."""


class _Datasets(Reply):
    datasets: list[Dataset]


class Client:
    """Threads may share one.

    The URL and the token default to STOPWISE_URL and STOPWISE_TOKEN, then to a local `stopwise serve` and the
    token in its data folder. A call whose reply is lost is repeated for up to `retry_seconds`.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        data_dir: str | os.PathLike[str] | None = None,
        retry_seconds: float = 60,
    ) -> None:
        self.url = parse_url(url or os.environ.get("STOPWISE_URL") or DEFAULT_URL)
        token = token or os.environ.get("STOPWISE_TOKEN") or local_token(self.url, data_dir)
        self._transport = Transport(self.url, checked_token(token), retry_seconds)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.http.close()

    def upload(
        self,
        name: str,
        data: Any,
        *,
        progress: Progress = lambda *_: None,
        warn: Callable[[str], object] = warnings.warn,
        **options: Any,
    ) -> Dataset:
        """Make a data set of a file, a folder, a DataFrame, an array or a list, and wait for it.

        `options` are those of `stopwise.contract.datasets.ReadOptions`, such as `id_column`.
        `warn` is told if the wait is for a worker to start.
        """
        path = path_of("datasets", name)
        dataset = self._transport.upload(
            Dataset, "PUT", path, data, lambda done: progress("uploading", done), form=given(**options)
        )
        return self._ready(dataset, progress, warn)

    def add_items(self, name: str, data: Any, **options: Any) -> Addition:
        """Grow a data set, also under live queues. The same data again adds nothing."""
        return self._transport.upload(
            Addition, "POST", f"{path_of('datasets', name)}/items", data, form=options
        )

    def dataset(self, name: str) -> Dataset:
        return self._transport.call(Dataset, "GET", path_of("datasets", name))

    def datasets(self) -> list[Dataset]:
        return self._transport.call(_Datasets, "GET", "/v1/datasets").datasets

    def delete_dataset(self, name: str) -> None:
        self._transport.delete(path_of("datasets", name))

    def create_queue(
        self,
        name: str,
        *,
        dataset: str | None = None,
        classes: Iterable[object] = (),
        gamma: float | None = None,
        **settings: Any,
    ) -> Queue:
        """Make a queue, or open the one that the same call made before. `dataset` defaults to `name`.

        `settings` are those of `stopwise.contract.spec.QueueSpec`, such as `prices`, `budget` or `goal`.
        """
        if isinstance(classes, str):
            raise InvalidInput("invalid_request", "classes must be a list of names, not one string.")
        spec = given(dataset=dataset or name, classes=list(map(str, classes)), gamma=gamma, **settings)
        self._transport.call(QueueStatus, "PUT", path_of("queues", name), spec)
        return self.queue(name)

    def queue(self, name: str) -> Queue:
        """A handle on an existing queue. This sends nothing."""
        return Queue(self._transport, name)

    def queues(self) -> list[QueueStatus]:
        return self._transport.call(QueueList, "GET", "/v1/queues").queues

    def me(self) -> Caller:
        return self._transport.call(Caller, "GET", "/v1/me")

    def create_token(
        self, role: Role, name: str, queue: str | None = None, *, reviewer: bool = False
    ) -> NewToken:
        """Never retried, as a second try could leave a token that nobody knows of."""
        return self._transport.call_once(
            NewToken, "POST", "/v1/tokens", given(role=role, name=name, queue=queue, reviewer=reviewer)
        )

    def tokens(self) -> list[Token]:
        return self._transport.call(TokenList, "GET", "/v1/tokens").tokens

    def revoke_token(self, token_id: str) -> None:
        self._transport.delete(path_of("tokens", token_id))

    def _ready(self, dataset: Dataset, progress: Progress, warn: Callable[[str], object]) -> Dataset:
        warned = False
        while dataset.state == "preparing":
            sofar = dataset.progress
            progress(sofar.stage if sofar else "preparing", sofar.done if sofar else 0)
            dataset = self._transport.call(
                Dataset, "GET", path_of("datasets", dataset.name), params={"wait": 1}
            )
            if dataset.notice and not warned:
                warn(dataset.notice.detail)
                warned = True
        if dataset.error:
            raise InvalidInput(dataset.error.code, dataset.error.detail)
        progress("preparing", 1)
        return dataset
