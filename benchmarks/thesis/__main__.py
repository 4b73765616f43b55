"""uv run python -m benchmarks.thesis artificial | gaussians | uci DATA | reference DATA"""

import resource
import time

import click

from benchmarks.thesis import artificial, gaussians, reference, uci

started = time.perf_counter()
group = click.Group(commands=[artificial.artificial, gaussians.gaussians, uci.uci, reference.reference])


@group.result_callback()
def report_time(_):
    usage = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    busy = sum(part.ru_utime + part.ru_stime for part in usage)
    print(f"\n{time.perf_counter() - started:.0f} s on the clock, {busy:.0f} s of processor time")


group()
