import logging
import threading
from pathlib import Path
from socket import gethostname
from typing import TYPE_CHECKING

import click

from stopwise.cli._options import data_dir_option
from stopwise.errors import InvalidInput, Unavailable

if TYPE_CHECKING:
    from stopwise.server.settings import Settings


@click.command()
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    metavar="KIND",
    help="Take only these jobs: assess, retrain, task or prepare. May be repeated.  [default: all]",
)
@click.option(
    "--processes", default=1, show_default=True, type=click.IntRange(1, 64), help="Processes for each kind."
)
@click.option("--check", is_flag=True, help="Start nothing; fail unless this machine's workers are alive.")
@data_dir_option
def worker(kinds: tuple[str, ...], processes: int, check: bool, data_dir: Path | None) -> None:
    """Run Celery workers, a process for each kind of job."""
    from stopwise.server.settings import Settings
    from stopwise.server.startup import start
    from stopwise.server.store.job_queue import JOB_KINDS
    from stopwise.server.supervisor import Supervisor

    if unknown := set(kinds) - set(JOB_KINDS):
        raise InvalidInput(
            "bad_setting", f"Unknown kind {min(unknown)!r}. Choose from: {', '.join(JOB_KINDS)}."
        )
    settings, kinds = Settings.load(data_dir), kinds or JOB_KINDS
    if not settings.broker_url:
        raise InvalidInput(
            "bad_setting", "Set STOPWISE_BROKER_URL. Without a broker, `stopwise serve` runs its own worker."
        )
    if check:
        return _check(settings, kinds)
    start(settings)
    with Supervisor(settings) as supervisor:
        for kind in kinds * processes:
            supervisor.start("stopwise_workers.consumer", kind)
        logging.getLogger(__name__).info("Taking jobs: %s", ", ".join(kinds))
        threading.Event().wait()
    return None


def _check(settings: "Settings", kinds: tuple[str, ...]) -> None:
    from stopwise.server.store.context import AppContext, plain_failures
    from stopwise.server.store.job_queue import live_workers

    with plain_failures(), AppContext.open(settings).database.read() as connection:
        here = [
            totals for name, totals in live_workers(connection).items() if name.endswith(f"@{gethostname()}")
        ]
    if missing := set(kinds).difference(*here):
        raise Unavailable("no_worker", f"No worker here is alive for: {', '.join(sorted(missing))}.")


COMMANDS = [worker]
