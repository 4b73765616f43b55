import argparse
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

RUNS = {"paper": 100, "defaults": 100, "draws": 10, "tables": 3, "exact": 20, "speed": 1}

parser = argparse.ArgumentParser("python -m benchmarks.discovery")
parser.add_argument("data", type=Path, metavar="DATA")
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(RUNS)}; all by default")
parser.add_argument("--runs", type=int)
arguments = parser.parse_args()
for part in arguments.parts or RUNS:
    benchmark = import_module(f"benchmarks.discovery.{part}")
    print(benchmark.__doc__, end="\n\n")
    with threadpool_limits(1):
        benchmark.run(arguments.data, arguments.runs or RUNS[part])
