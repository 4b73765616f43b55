"""The main calls, commands and pages at several sizes: `python -m benchmarks.sizes [SHAPE ...]`.

Each shape gets a new `stopwise serve` that has already labelled a small queue. Calls go through the client.
"""

import sys
import time

import numpy as np
import polars as pl

from benchmarks.pages import time_loads
from benchmarks.production.load import prefill
from stopwise import Client
from tests.helpers import Queue
from tests.production.deployment import Deployment
from tests.servers import TOKEN, Server, run
from tests.stores import children, megabytes
from tests.web.browser import chromium

SHAPES = {
    "tiny": (100, 5, 2, 0),
    "small": (10_000, 50, 5, 500),
    "medium": (100_000, 50, 5, 5_000),
    "large": (1_000_000, 50, 5, 50_000),
    "wide": (5_000, 500, 5, 500),
    "wider": (5_000, 5_000, 5, 500),
    "classes": (20_000, 50, 50, 5_000),
    "more-classes": (20_000, 50, 500, 5_000),
}
"""Rows, columns, classes, and labels in the log."""
MORE_ROWS = 1_000


def write_table(path, rows, columns, classes, seed):
    """Overlapping Gaussian classes. Gives the true labels."""
    chance = np.random.default_rng(seed)
    centres = np.random.default_rng(0).normal(0, 4 / columns**0.5, (classes, columns)).astype(np.float32)
    labels = chance.integers(classes, size=rows)
    values = chance.standard_normal((rows, columns), np.float32) + centres[labels]
    pl.DataFrame(values).write_csv(path, float_precision=4)
    return [f"c{label}" for label in labels]


def sweep(parts, name, rows, columns, classes, labels):
    """Yields a title, and a call to time."""
    file, more = parts.folder / f"{name}.csv", parts.folder / "more.csv"
    truth = write_table(file, rows, columns, classes, 1) + write_table(more, MORE_ROWS, columns, classes, 2)
    client, names = Client(parts.urls[0], TOKEN), [f"c{code}" for code in range(classes)]
    yield "Upload, until ready", lambda: client.upload(name, file)
    made = Queue(parts.http, name, truth, classes=names, gamma=1e-9)
    queue, model = client.queue(made.name), parts.folder / "model"
    yield "First item", made.status
    if labels:
        yield "Model of the whole log", lambda: prefill(parts, made, labels)

    def answer(count):
        for _, turn in zip(range(count), queue.queries("a"), strict=False):
            turn.answer(truth[int(turn.item.id)])

    def then_fresh(change):
        return lambda: (change(), made.status())

    def command(*arguments):
        return lambda: run(*arguments, url=parts.urls[0], token=TOKEN).check_returncode()

    yield "20 answers", lambda: answer(20)
    made.status()
    yield "An answer, until fresh", then_fresh(lambda: answer(1))
    last = queue.answers().answers[0]
    yield "Undo, until fresh", then_fresh(lambda: queue.undo(last.item.id, last.revision, "a"))
    yield "Skip", lambda: queue.skip(last.item.id, "a")
    yield "New price, until fresh", then_fresh(lambda: queue.change(gamma=1e-8))
    yield "Rename a class, until fresh", then_fresh(lambda: queue.merge_classes("c1", "renamed"))
    queue.merge_classes("renamed", "c1")
    known = {item: truth[item] for item in range(rows - rows // 100, rows)}
    yield "Import 1% of the labels, until fresh", then_fresh(lambda: queue.import_labels(known))
    yield "Status", queue.status
    yield "All queues and metrics", lambda: (client.queues(), parts.http.get("/metrics"))
    yield "Item, answers and estimates", lambda: (queue.item("7"), queue.answers(), queue.assessments())
    yield "Annotators", queue.annotators
    yield "Whole log", lambda: list(queue.log())
    yield "What-if", lambda: queue.forecast(1e-4)
    yield "Review list", queue.review
    yield "Predict 1,000 rows", lambda: queue.predict(more)
    yield "Export CSV", lambda: queue.export(parts.folder / "labels.csv")
    yield "Export Parquet with columns", lambda: queue.export(parts.folder / "all.parquet", columns=True)
    yield "Download the model", lambda: queue.download_model(model)
    yield "`stopwise --help`", command("--help")
    yield "`stopwise status`", command("status", made.name)
    yield "`stopwise predict`", command("predict", model, more)
    yield "`stopwise backup`", command("backup", parts.folder / f"{name}.zip", "--data-dir", parts.folder)
    server = Server(parts.urls[0], parts.folder, None)
    with chromium() as browser:
        for title, route in (("Dashboard", ""), ("Labelling page", "/label")):
            yield title, time_loads(browser, server, f"/queues/{made.name}{route}", loads=1)[0]
    yield "Add 1,000 rows, until fresh", then_fresh(lambda: client.add_items(name, more))
    yield "Delete", lambda: (queue.delete(), client.delete_dataset(name))


def milliseconds(call):
    """A page reports its own time."""
    if not callable(call):
        return call
    started = time.perf_counter()
    call()
    return 1e3 * (time.perf_counter() - started)


def measure(name):
    with Deployment("sqlite", [False]) as parts:
        for _, call in sweep(parts, "warm-up", 300, 5, 3, 50):
            milliseconds(call)
        figures = {title: milliseconds(call) for title, call in sweep(parts, name, *SHAPES[name])}
        api = parts.apis[0].process.pid
        return figures | {
            "API, peak MB": megabytes(api, "VmHWM"),
            "Worker, peak MB": megabytes(*children(api), "VmHWM"),
        }


if __name__ == "__main__":
    columns = {name: measure(name) for name in sys.argv[1:] or SHAPES}
    print("| Milliseconds |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for title in max(columns.values(), key=len):
        cells = (f"{column[title]:,.0f}" if title in column else "" for column in columns.values())
        print("|", title, "|", " | ".join(cells), "|")
