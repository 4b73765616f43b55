"""What the defaults cost: `python -m benchmarks.defaults DATA [SECTION ...]`. It resumes if interrupted."""

import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.defaults.report import Report

SECTIONS = ("record", "cost", "stop", "peers", "parts", "hardships", "annotators")

if __name__ == "__main__":
    report = Report(Path(sys.argv[1]))
    with threadpool_limits(1):
        for section in sys.argv[2:] or SECTIONS:
            print(f"\n## {section}\n")
            getattr(report, section)()
            sys.stdout.flush()
