"""How soon an export of 1,000,000 rows starts, how long it takes, and the memory that it needs. Linux only.

uv run python -m benchmarks.results.export [ROWS]
"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import polars as pl

import stopwise
from tests.helpers import blobs
from tests.servers import serving
from tests.stores import megabytes

# Enough to be sure that rows have come, and not only a header.
FIRST_BYTES = 10_000


class Sink:
    def __init__(self):
        self.size, self.started, self.first = 0, time.perf_counter(), None

    def write(self, part):
        self.size += len(part)
        if self.first is None and self.size >= FIRST_BYTES:
            self.first = time.perf_counter() - self.started


def measure(server, queue, format, columns):
    def memory():
        """Each process's own, which leaves out mapped files: those are the system's cache."""
        return [megabytes(pid, "RssAnon") for pid in (server.process.pid, worker)]

    worker = server.worker_pid()
    used, sink = [memory()], Sink()
    with ThreadPoolExecutor() as threads:
        download = threads.submit(queue.export_to, sink, format=format, columns=columns)
        while wait([download], 0.05).not_done:
            used.append(memory())
        download.result()
    seconds, (api_peak, worker_peak) = time.perf_counter() - sink.started, np.max(used, axis=0)
    print(
        f"{format:8}{columns!s:6} first rows {sink.first:.2f} s, all {seconds:5.1f} s, "
        f"{sink.size / 1e6:4.0f} MB; API {api_peak:.0f} MB, worker +{worker_peak - used[0][1]:.0f} MB",
        flush=True,
    )


def main(count=1_000_000):
    features, truth = blobs(count)
    with tempfile.TemporaryDirectory() as folder, serving(folder) as server:
        client = stopwise.Client(server.url, server.token)
        client.upload("large", pl.DataFrame(features))
        queue = client.create_queue("large", classes=["a", "b"], stopping="never", budget=200)
        for query in queue.queries("script"):
            query.answer(truth[int(query.item.id)])
        queue.status(wait=600)
        for columns in (False, True):
            for format in ("csv", "jsonl", "parquet", "xlsx"):
                measure(server, queue, format, columns)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
