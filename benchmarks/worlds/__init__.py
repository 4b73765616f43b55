"""Simulated jobs on the scored tables, each kept so that the benchmark resumes."""

import json
from pathlib import Path

from benchmarks.defaults import tables
from tests.worlds.run import outcome

RESULTS = Path(__file__).parents[1] / ".results" / "worlds"


def kept(data, job):
    ingredient, table, seed = job
    path = RESULTS / f"{ingredient}.{table}.{seed}.json"
    if not path.exists():
        path.write_text(json.dumps(outcome(tables.scored(data, table), ingredient, seed)))
    return json.loads(path.read_text())
