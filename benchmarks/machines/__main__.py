"""`python -m benchmarks.machines DATA model|certificate`. Runs are kept, so it resumes."""

import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.machines import certificate, model

with threadpool_limits(1):
    {"model": model, "certificate": certificate}[sys.argv[2]].report(Path(sys.argv[1]))
