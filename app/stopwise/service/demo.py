"""A sample queue, made from the handwritten digits that scikit-learn ships."""

import gzip
import io
import time
from importlib.util import find_spec
from pathlib import Path

from stopwise.contract.datasets import ReadOptions
from stopwise.contract.spec import Prices, QueueSpec
from stopwise.service import datasets, queues
from stopwise.store.site import Site

NAME = "demo"


def add(site: Site) -> None:
    """Does nothing if it is there already."""
    package = find_spec("sklearn")
    assert package and package.origin
    packed = Path(package.origin).with_name("datasets") / "data" / "digits.csv.gz"
    header = ",".join(f"pixel_{row}_{column}" for row in range(8) for column in range(8)).encode()
    rows = [line.rpartition(b",")[0] for line in gzip.decompress(packed.read_bytes()).splitlines()]
    datasets.upload(site, NAME, io.BytesIO(b"\n".join([header, *rows])), "digits.csv", ReadOptions())
    while datasets.get(site, NAME).state == "preparing":
        time.sleep(0.05)
    prices = Prices(label=0.1, error=0.01, predictions=10_000)
    queues.create(site, NAME, QueueSpec(dataset=NAME, classes=list("0123456789"), prices=prices))
