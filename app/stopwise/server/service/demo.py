"""A sample queue of handwritten digits (Alpaydin and Kaynak 1998, CC BY 4.0), from scikit-learn's copy.

The pages draw the pixel columns as a picture, and play an annotator from the column of known digits.
"""

import gzip
import io
import time
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import count
from pathlib import Path

from stopwise.contract.datasets import ReadOptions
from stopwise.contract.spec import Prices, QueueSpec
from stopwise.errors import Conflict, Unavailable
from stopwise.server.service import datasets, queues
from stopwise.server.store.context import AppContext
from stopwise.server.store.queues import find

NAME = "demo"
_ANSWERS = "known_digit"
_PATIENCE = 120


def add(app: AppContext) -> None:
    """Leaves a sample queue from an earlier start as it is, and whatever else is called `demo`."""
    dataset = next(name for name in _names() if _upload(app, name))
    deadline = time.monotonic() + _PATIENCE
    while datasets.get(app, dataset).state == "preparing":
        if time.monotonic() > deadline:
            raise Unavailable("no_worker", "No worker prepared the demo. Start one, or leave out --demo.")
        time.sleep(0.05)
    with app.database.write() as connection:
        dataset_id, taken = datasets.require_ready(connection, dataset).id, find(connection)
    if all(queue.dataset_id != dataset_id for queue in taken):
        free = next(name for name in _names() if all(queue.name != name for queue in taken))
        prices = Prices(label=0.1, error=0.05, predictions=20_000)
        queues.create(app, free, QueueSpec(dataset=dataset, classes=list("0123456789"), prices=prices))


def _names() -> Iterator[str]:
    yield NAME
    yield from (f"{NAME}-{number}" for number in count(2))


def _upload(app: AppContext, name: str) -> bool:
    """False if other data has the name."""
    options = ReadOptions(ignore_columns=[_ANSWERS])
    try:
        datasets.upload(app, name, io.BytesIO(_digits()), "digits.csv", options)
    except Conflict as conflict:
        if conflict.code != "dataset_exists":
            raise
        return False
    return True


def _digits() -> bytes:
    # Found without importing scikit-learn, which the request path never does.
    package = find_spec("sklearn")
    assert package and package.origin
    packed = Path(package.origin).with_name("datasets") / "data" / "digits.csv.gz"
    columns = [*(f"pixel_{row}_{column}" for row in range(8) for column in range(8)), _ANSWERS]
    return ",".join(columns).encode() + b"\n" + gzip.decompress(packed.read_bytes())
