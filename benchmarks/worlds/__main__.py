"""How often the stated figures hold in simulated jobs with edits: `python -m benchmarks.worlds DATA [RUNS]`.

RUNS is for each ingredient alone; four times as many mix them. It resumes if interrupted.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from benchmarks.defaults import tables
from benchmarks.worlds import RESULTS, kept
from stopwise.features.cores import cores
from stopwise.simulation.parallel import in_parallel
from tests.worlds.run import summary
from tests.worlds.world import INGREDIENTS


def main(data, runs=150):
    RESULTS.mkdir(parents=True, exist_ok=True)
    names = [name for name in tables.scored_names(data) if tables.scored(data, name).distinct >= 900]
    kinds = [*("clean", *INGREDIENTS), *["mixed"] * 4]
    jobs = [
        (kind, names[seed % len(names)], seed)
        for at, kind in enumerate(kinds)
        for seed in range(at * runs, (at + 1) * runs)
    ]
    done = list(tqdm(in_parallel(partial(kept, data), jobs, cores()), "Labelling", len(jobs), disable=None))
    groups = {kind: [run for job, run in zip(jobs, done, strict=True) if job[0] == kind] for kind in kinds}
    print(
        f"{len(names)} tables\n\n| | Worlds |",
        " | ".join(summary(done)),
        "| Width of the belief | Labelled for a certificate |",
    )
    for kind, group in (groups | {"all": done}).items():
        width = np.mean([run["belief"][2] - run["belief"][0] for run in group])
        shares = [*summary(group).values(), width, np.mean([run["certified_share"] for run in group])]
        print(f"| {kind} | {len(group):,} |", " | ".join(f"{share:.1%}" for share in shares), "|")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
