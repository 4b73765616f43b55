"""A sample queue of handwritten digits (Alpaydin and Kaynak 1998, CC BY 4.0), from scikit-learn's copy.

The pages draw the pixel columns as a picture, and play an annotator from the column of known digits.
"""

import gzip
import io
import time
from importlib.util import find_spec
from pathlib import Path

from stopwise.contract.datasets import ReadOptions
from stopwise.contract.spec import Prices, QueueSpec
from stopwise.errors import Conflict, Unavailable
from stopwise.server.service import datasets, queues
from stopwise.server.store.context import AppContext

NAME = "demo"
_ANSWERS = "known_digit"
_PATIENCE = 120


def add(app: AppContext) -> None:
    """Leaves a sample queue from an earlier start as it is."""
    datasets.upload(app, NAME, io.BytesIO(_digits()), "digits.csv", ReadOptions(ignore_columns=[_ANSWERS]))
    deadline = time.monotonic() + _PATIENCE
    while datasets.get(app, NAME).state == "preparing":
        if time.monotonic() > deadline:
            raise Unavailable("no_worker", "No worker prepared the demo. Start one, or leave out --demo.")
        time.sleep(0.05)
    prices = Prices(label=0.1, error=0.05, predictions=20_000)
    try:
        queues.create(app, NAME, QueueSpec(dataset=NAME, classes=list("0123456789"), prices=prices))
    except Conflict as conflict:
        if conflict.code != "queue_exists":
            raise


def _digits() -> bytes:
    # Found without importing scikit-learn, which the request path never does.
    package = find_spec("sklearn")
    assert package and package.origin
    packed = Path(package.origin).with_name("datasets") / "data" / "digits.csv.gz"
    columns = [*(f"pixel_{row}_{column}" for row in range(8) for column in range(8)), _ANSWERS]
    return ",".join(columns).encode() + b"\n" + gzip.decompress(packed.read_bytes())
