"""The tests' run under faults, at full length.

uv run python -m benchmarks.production.chaos [--database sqlite|postgresql] [--answers N] [--kills N]
"""

import argparse

from tests.production.chaos import run
from tests.production.deployment import DATABASES

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=DATABASES)
    parser.add_argument("--answers", type=int, default=20_000)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name in [options.database] if options.database else DATABASES:
        print(name, "passed:", run(name, options.answers, options.kills, seed=options.seed), flush=True)
