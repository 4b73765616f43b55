"""Runs one job that workers have died on, so that another death takes no other job with it."""

import json
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

from stopwise.server import logs
from stopwise.server.jobs.worker import Worker
from stopwise.server.settings import Settings
from stopwise.server.store.context import AppContext
from stopwise.server.store.job_queue import Claim, ClaimLost
from stopwise.server.store.log import QueueGone
from stopwise.server.supervisor import wakes


def main(claim: Claim) -> None:
    with suppress(OSError):  # When memory runs out, Linux should kill this process first.
        Path("/proc/self/oom_score_adj").write_text("1000")

    def end_with_parent() -> None:
        list(wakes())
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    settings = Settings.load()
    logs.configure(settings)
    with suppress(ClaimLost, QueueGone):
        Worker(AppContext.open(settings, holds_labels=False), "alone", [claim.kind]).run(claim)


if __name__ == "__main__":
    main(Claim(*json.loads(sys.argv[1])))
