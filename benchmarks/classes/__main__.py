"""python -m benchmarks.classes DATA [--seeds N] [--setup NAME] [--fit]"""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.classes import fit
from benchmarks.classes.report import Scores
from benchmarks.classes.runs import SETUPS, views
from benchmarks.defaults import tables

parser = argparse.ArgumentParser(description="How often the intervals by class hold on the tables in DATA.")
parser.add_argument("data", type=Path)
parser.add_argument("--seeds", type=int, default=8)
parser.add_argument("--setup", choices=SETUPS, default="defaults")
parser.add_argument("--fit", action="store_true", help="first fit the shipped widths to the tuning tables")
options = parser.parse_args()

with threadpool_limits(1):
    if options.fit:
        fit.ship()
    seen = [
        (name, view, None)
        for name in tables.scored_names(options.data)
        for seed in range(options.seeds)
        for view in views(options.setup, name, tables.scored(options.data, name), seed)
    ]
print("| Holds (mean width) | Share | Recall | Precision |\n|---|---|---|---|")
print(*Scores(seen).lines(), sep="\n")
