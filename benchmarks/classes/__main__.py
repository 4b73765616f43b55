"""python -m benchmarks.classes DATA [--seeds N] [--setup NAME | --audits] [--fit]"""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.classes import audits, fit
from benchmarks.classes.report import Scores
from benchmarks.classes.runs import SETUPS, views
from benchmarks.defaults import tables

parser = argparse.ArgumentParser(description="How often the intervals by class hold on the tables in DATA.")
parser.add_argument("data", type=Path)
parser.add_argument("--seeds", type=int, default=8)
parser.add_argument("--setup", choices=SETUPS, default="defaults")
parser.add_argument("--fit", action="store_true", help="first fit the shipped widths to the tuning tables")
parser.add_argument("--audits", action="store_true", help="score audits in place of estimates")
options = parser.parse_args()

with threadpool_limits(1):
    if options.fit:
        fit.ship()
    runs = [
        (name, tables.scored(options.data, name), seed)
        for name in tables.scored_names(options.data)
        for seed in range(options.seeds)
    ]
    if options.audits:
        print(*audits.lines(runs), sep="\n")
    else:
        print("| Holds (mean width) | Share | Recall | Precision |\n|---|---|---|---|")
        seen = [(run[0], view, None) for run in runs for view in views(options.setup, *run)]
        print(*Scores(seen).lines(), sep="\n")
