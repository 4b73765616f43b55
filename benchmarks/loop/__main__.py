"""Latency of the labelling loop on a pool of 20,000 x 20, and the cost of the server itself."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification

from benchmarks.loop import servers
from tests.helpers import THESIS, Queue, as_csv, upload
from tests.peers import peer_python
from tests.servers import serving

START = 200
"""Labels that each queue has before it is timed."""


def timed(step, count, pause=0.0):
    for _ in range(count):
        started = time.perf_counter()
        result = step()
        yield time.perf_counter() - started, result
        time.sleep(pause)


def report(name, runs):
    seconds, results = zip(*runs, strict=True)
    lag = f"  lag {np.mean(results):.1f}" if isinstance(results[0], int) else ""
    median, high = np.percentile(seconds, [50, 95]) * 1e3
    print(f"{name:<48}median {median:7.2f} ms  p95 {high:7.2f} ms{lag}", flush=True)
    return median


def in_process_peer(job, arrays, *counts):
    python = peer_python("loop", "scikit-activeml==1.0.1", "lightgbm")
    script = Path(__file__).with_name("in_process_peers.py")
    return json.loads(subprocess.check_output([python, script, job, arrays, *map(str, counts)]))


def against_the_floor(folder, server, dataset, truth):
    medians = {}
    with servers.bare(folder) as bare:
        for name, spec in {"adaboost": THESIS, "defaults": {}}.items():
            with servers.stopwise(server, dataset, truth, START, **spec) as step:
                # In turns, so that both meet the same noise from the machine.
                ours, floor = [], []
                for _ in range(10):
                    ours += timed(step, 100)
                    time.sleep(0.3)
                    floor += timed(bare, 100)
            medians[name] = report(f"Stopwise, {name}, while training", ours)
            print(f"  {medians[name] / report('bare endpoint', floor):.2f}x the bare endpoint")
    return medians["defaults"]


def against_activeml(folder, server, dataset, truth):
    with servers.stopwise(
        server, dataset, truth, START, max_lag=0, **THESIS | {"sampling": "active"}
    ) as step:
        ours = report("Stopwise, adaboost, max_lag 0", timed(step, 100))
    theirs = in_process_peer("activeml", folder / "pool.npz", START, 100)
    print(f"  {report('scikit-activeml, in process', [(t, None) for t in theirs]) / ours:.0f}x as long")


def against_asreview(folder, server, features, labels, ours):
    with servers.asreview(folder, features, labels) as (step, texts, ready):
        print(f"  {report('ASReview', timed(step, 60)) / ours:.0f}x as long as Stopwise's defaults")
    with server.client() as http:
        started = time.perf_counter()
        dataset = upload(http, texts, text_column="abstract", ignore_columns="title", features="tfidf")
        Queue(http, dataset, []).next()
        print(
            f"Same texts, upload to first item: {time.perf_counter() - started:.2f} s, ASReview {ready:.2f} s"
        )


def main():
    features, labels = make_classification(20_000, 20, n_informative=10, flip_y=0.05, random_state=0)
    features, truth = features.round(4), ["ab"[label] for label in labels]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.savez(folder / "pool.npz", features=features, labels=labels)
        with serving(folder / "data") as server, server.client() as http:
            dataset = upload(http, as_csv(features))
            ours = against_the_floor(folder, server, dataset, truth)
            if "--no-peers" not in sys.argv:
                against_activeml(folder, server, dataset, truth)
                against_asreview(folder, server, features, labels, ours)
            status = Path(f"/proc/{server.process.pid}/status").read_text()
            print(f"API process, peak memory: {int(status.split('VmHWM:')[1].split()[0]) / 1024:.0f} MB")
        started = time.perf_counter()
        with serving(folder / "data") as server, server.client() as http:
            http.get("/readyz").raise_for_status()
            print(f"Second start, until ready: {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    main()
