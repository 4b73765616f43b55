"""The four pools with junk, and runs on them that are kept so that a benchmark can resume."""

import gzip
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
import polars as pl

from stopwise.contract.datasets import ReadOptions
from stopwise.core import methods
from stopwise.core.pool import Features, Pool
from stopwise.features.reading import prepare
from stopwise.simulation.discovery.scenario import Scenario
from stopwise.simulation.discovery.settings import Settings
from stopwise.simulation.discovery.study import jobs
from stopwise.simulation.discovery.trace import Trace, trace

RESULTS = Path(__file__).parents[1] / ".results" / "discovery"
NAMES = ("usps-scattered", "usps-clustered", "caltech7", "banking77")


def scenario(data, name, **settings):
    settings = {"max_pool": 500, "max_test": 300} | settings
    if name == "caltech7":
        junk = prepared(data, "caltech-background").features.matrix
        return Scenario(prepared(data, name), Settings(**settings), junk)
    if name == "banking77":
        pool = prepared(data, name)
        junk = pool.features.matrix[np.unique(pool.duplicates[pool.known < 0])]
        return Scenario(pool, Settings(**settings | {"tail": 1}), junk)
    usps = prepared(data, "usps")
    if name == "usps-scattered":
        return Scenario(usps, Settings(**settings))
    # Transposed digits form ten clusters as tight as the real ones, and some look much like them.
    junk = usps.features.matrix[::2].reshape(-1, 16, 16).transpose(0, 2, 1).reshape(-1, 256)
    return Scenario(
        replace(usps, known=np.where(np.arange(len(usps.known)) % 2, usps.known, -1)),
        Settings(**settings),
        junk,
    )


@cache
def prepared(data, name):
    path = RESULTS / f"{name}.npz"
    if not path.exists():
        with TemporaryDirectory() as folder:
            file, options = data / "tables" / f"{name}.csv.gz", ReadOptions(label_column="label")
            if name.startswith("caltech"):
                file, options = data / "images" / f"{name}.zip", ReadOptions(folder_labels=True)
            elif name == "banking77":
                _requests_and_junk(data).write_csv(file := Path(folder, "requests.csv"))
            pool = prepare(file, file.name, options).pool
        RESULTS.mkdir(parents=True, exist_ok=True)
        np.savez(path, pool.features.matrix, pool.duplicates, pool.known, pool.known_names)
    with np.load(path) as saved:
        matrix, duplicates, given, names = saved.values()
    return Pool(Features(matrix), duplicates, given, names.tolist())


def _requests_and_junk(data):
    """Half of the banking requests with unlabelled questions and messages, featurised as one upload."""
    banking, *others = (
        pl.read_csv(gzip.decompress((data / "text" / f"{name}.csv.gz").read_bytes()))
        for name in ("banking77", "trec", "sms-spam")
    )
    junk = [other.select("text").gather_every(10) for other in others]
    return pl.concat([banking.gather_every(2), *junk], how="diagonal")


def traces(key, scenario, sampling, runs, sampler=None):
    """Delete the results folder to measure afresh."""
    path = RESULTS / f"{key}.{sampling}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        file.seek(0)
        done = msgspec.json.Decoder(Trace).decode_lines(file.read())
        for job in jobs(scenario, [sampler or methods.load("sampling", sampling)], range(len(done), runs)):
            done.append(trace(job))
            file.write(msgspec.json.encode(done[-1]) + b"\n")
    return done[:runs]
